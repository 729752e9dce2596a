import denselet
from denselet.scripts.imports import serve

serve(__name__, denselet)
