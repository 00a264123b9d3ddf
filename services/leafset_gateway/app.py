"""The gateway: routes and middleware put together, and the server that runs them."""

import asyncio
import socket
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware

from leafset_gateway.audits import routes as audit_routes
from leafset_gateway.batches import preview
from leafset_gateway.batches import routes as batch_routes
from leafset_gateway.checklists import routes as checklist_routes
from leafset_gateway.clients import me, webhook_secret
from leafset_gateway.context import Gateway
from leafset_gateway.determinations import routes as determination_routes
from leafset_gateway.groups import naming as group_naming
from leafset_gateway.groups import routes as group_routes
from leafset_gateway.http.middleware import LocalOnly, RequestFrame
from leafset_gateway.http.problems import PROBLEM_RESPONSES, install_problem_handlers
from leafset_gateway.http.queries import refuse_unknown_parameters
from leafset_gateway.identifications import (
    determinations,
    leaves,
    listing,
    observers,
    pictures,
    routes,
    similar,
)
from leafset_gateway.models import routes as model_routes
from leafset_gateway.models import switching
from leafset_gateway.monitoring import routes as monitoring_routes
from leafset_gateway.openapi import install_openapi
from leafset_gateway.operations import health, metrics
from leafset_gateway.plantnet import catalogue
from leafset_gateway.plantnet import routes as plantnet_routes
from leafset_gateway.plantnet.errors import PlantNetErrors
from leafset_gateway.taxonomy import routes as taxonomy_routes
from leafset_gateway.training_set import routes as training_set_routes
from leafset_gateway.trainings import routes as training_routes
from leafset_gateway.web import routes as web_routes
from leafset_platform.clients.roles import Caller
from leafset_platform.deployment import Deployment
from leafset_platform.pacing import traffic

_ROUTERS = (
    routes.router,
    listing.router,
    determinations.router,
    leaves.router,
    pictures.router,
    similar.router,
    observers.router,
    # Before the routes that would take its paths for ids.
    preview.router,
    batch_routes.router,
    group_routes.router,
    group_naming.router,
    checklist_routes.router,
    model_routes.router,
    switching.history_router,
    training_routes.router,
    training_set_routes.router,
    determination_routes.router,
    taxonomy_routes.router,
    audit_routes.router,
    monitoring_routes.router,
    me.router,
    webhook_secret.router,
    plantnet_routes.router,
    catalogue.router,
    health.router,
    metrics.router,
    web_routes.router,
)
_THREADS = 12


def create_app(deployment: Deployment, keyless_caller: Caller | None = None) -> FastAPI:
    """With `keyless_caller`, local requests need no key and all others are refused."""
    gateway = Gateway(deployment, keyless_caller)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # These threads wait on other servers, so their number need not follow the cores.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        gateway.listen()
        yield

    app = FastAPI(
        title="Leafset",
        summary="Identify plants from leaf images with calibrated confidence sets.",
        version=version("leafset"),
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_parameters)],
        responses=PROBLEM_RESPONSES,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    app.state.metrics, request_seconds = metrics.create_metrics(deployment)
    install_problem_handlers(app)
    install_openapi(app)
    for router in _ROUTERS:
        app.include_router(router)

    origins = deployment.settings.cors_origins
    if keyless_caller:
        app.add_middleware(LocalOnly, origins=origins)
    app.add_middleware(PlantNetErrors)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "Retry-After", "X-Request-ID"],
        )
    app.add_middleware(RequestFrame, request_seconds=request_seconds)
    return app


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        traffic.is_closing = True
        await super().shutdown(sockets)


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Serves until SIGINT or SIGTERM, which it raises again once it has stopped."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=5,
    )
    _Server(config).run([listener])
