"""The tables of the type database, and the catalog of what rules can name in them."""

from typing import Final

REVISION: Final = "0002"
"""The newest revision in `migrations/`, which `tables` agrees with."""

UNIT_SPAN: Final = 2**28
"""The rows of a unit have the ids from the unit's own id up to that id plus this."""

UNKNOWN: Final = -1
"""In a column that the catalog calls uncertain, the value that is not known. NULL is absent."""

EMPTY: Final = 0
"""The id of the empty list and of the empty set of attributes."""
