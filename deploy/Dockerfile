# One image for all the services. The command chooses which one runs.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/leafset UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# Dependencies first, so that a change to the code does not install them again. Their tests go.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project \
    && find /opt/leafset/lib -type d -name tests -prune -exec rm -r {} +
COPY README.md LICENSE ./
COPY shared shared
COPY services services
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home leafset \
    && install -d -o leafset -g leafset /var/cache/leafset
COPY --from=build /opt/leafset /opt/leafset
ENV PATH=/opt/leafset/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    LEAFSET_CACHE_DIR=/var/cache/leafset \
    HF_HOME=/var/cache/leafset/huggingface
USER 10001:10001
WORKDIR /home/leafset
EXPOSE 8000
ENTRYPOINT ["leafset"]
CMD ["gateway", "--host", "0.0.0.0"]
