"""Feed-forward neural networks for tables: `import denselet as keras`.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import sys

import lazy_loader

from denselet.scripts.imports import AliasFinder, other_names

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = other_names(__name__, _load)
sys.meta_path.append(AliasFinder)
