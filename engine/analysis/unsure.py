"""The answer where part of a program was not understood."""

from enum import Enum
from typing import Final


class Unsure(Enum):
    UNSURE = "unsure"


UNSURE: Final = Unsure.UNSURE
