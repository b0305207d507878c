# The names that `cimport fuzzytext` exports. They are declared next to their compiled module.

from fuzzytext._native._embedding cimport Hasher, Identifier, Language
