# Each of these depends only on those before it, and on the interface to a database.
add_subdirectory(text)
add_subdirectory(records)

file(GLOB tree_sources CONFIGURE_DEPENDS tree/*.cc nodes/*.cc)
add_library(cellfs_tree ${tree_sources})
target_link_libraries(cellfs_tree PUBLIC cellfs_records cellfs_text cellfs_model)

pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3)
file(GLOB fuse_sources CONFIGURE_DEPENDS fuse/*.cc)
add_library(cellfs_fuse ${fuse_sources})
target_link_libraries(cellfs_fuse PUBLIC cellfs_tree PRIVATE PkgConfig::fuse3)
