"""SVD++ (Koren 2008), online and with a decay, as in "Alpenglow"."""

from typing import Annotated

from coawilda.config import Config
from coawilda.models.asymmetric import Asymmetric, AsymmetricParams
from coawilda.models.parts.settings import Rate, searched


class SvdPlusPlusParams(AsymmetricParams):
    rate: Rate = 0.25
    own_share: Annotated[float, searched(0.1, 0.9, "w: the share of the user's own factor.", ge=0, le=1)] = 0.5


class SvdPlusPlus(Asymmetric):
    """`asymmetric`, with a factor P of the user's own, which a guest goes without:

    T = w P + (1 − w) Σₖ γᵏ Yₖ / √(Σₖ γᵏ),   score = T·Q
    """

    Params = SvdPlusPlusParams
    per_user = ("users",)

    def __init__(self, params: SvdPlusPlusParams, config: Config) -> None:
        super().__init__(params, config, params.own_share)
