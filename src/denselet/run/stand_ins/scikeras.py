import denselet
from denselet.compat.imports import serve

serve(__name__, denselet)
