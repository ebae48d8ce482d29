add_library(cellfs_hbase INTERFACE)
