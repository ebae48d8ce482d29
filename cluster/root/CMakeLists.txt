add_library(cellfs_root INTERFACE)
