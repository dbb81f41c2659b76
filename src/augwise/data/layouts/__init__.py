"""Working out what a folder holds, from names and tables. Pixels are read only to settle a doubt."""

from augwise.data.layouts.index import Index, index_folder
from augwise.data.layouts.listing import list_images

__all__ = ["Index", "index_folder", "list_images"]
