from denselet.scripts.imports import serve
from denselet.scripts.tensorflow import tensorflow

serve(__name__, tensorflow)
