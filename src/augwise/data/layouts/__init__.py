"""Working out from names and tables what a folder holds. No photo is decoded here."""

from augwise.data.layouts.index import Index, index_folder, read_labels
from augwise.data.layouts.listing import list_images

__all__ = ["Index", "index_folder", "list_images", "read_labels"]
