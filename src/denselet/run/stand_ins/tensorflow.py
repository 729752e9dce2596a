from denselet.compat.imports import serve
from denselet.run.tensorflow import tensorflow

serve(__name__, tensorflow)
