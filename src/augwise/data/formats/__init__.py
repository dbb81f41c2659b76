"""Reading and writing single files: photos through Pillow, TIFF and JPEG 2000 through GDAL, arrays through NumPy."""
