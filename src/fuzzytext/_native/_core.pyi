# One stub for each package of the core.
from fuzzytext._native._stubs.art import *  # noqa: F403
from fuzzytext._native._stubs.base import *  # noqa: F403
from fuzzytext._native._stubs.classify import *  # noqa: F403
from fuzzytext._native._stubs.cluster import *  # noqa: F403
from fuzzytext._native._stubs.compat import *  # noqa: F403
from fuzzytext._native._stubs.decomposition import *  # noqa: F403
from fuzzytext._native._stubs.language import *  # noqa: F403
from fuzzytext._native._stubs.linear import *  # noqa: F403
from fuzzytext._native._stubs.linkage import *  # noqa: F403
from fuzzytext._native._stubs.matcher import *  # noqa: F403
from fuzzytext._native._stubs.profiles import *  # noqa: F403
from fuzzytext._native._stubs.selection import *  # noqa: F403
from fuzzytext._native._stubs.similarity import *  # noqa: F403
from fuzzytext._native._stubs.text import *  # noqa: F403
