"""Build with: python setup.py build_ext --inplace"""

from Cython.Build import cythonize
from setuptools import Extension, setup

import fuzzytext

sorter = Extension("sorter", ["sorter.pyx"], language="c++")
setup(name="sorter", ext_modules=cythonize([sorter], include_path=[fuzzytext.get_include()]))
