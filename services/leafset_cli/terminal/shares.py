"""A collection's estimated share of unknown species, in the terminal."""

from leafset.calibration.unknown_share import ShareEstimate
from leafset_cli.terminal.messages import say, tell_notices


def tell_share(estimate: ShareEstimate | None, assumed: float) -> None:
    if estimate is None:
        return
    if warning := estimate.warning(assumed):
        tell_notices([warning])
    else:
        low, high = estimate.interval
        say(
            f"Estimated share of plants of species that the model does not know: "
            f"{estimate.share:.0%} ({low:.0%} to {high:.0%}); {assumed:.0%} was assumed."
        )
