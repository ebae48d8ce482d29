# The storage that the servers share.
file(GLOB root_sources CONFIGURE_DEPENDS *.cc hdfs/*.cc)
add_library(cellfs_root ${root_sources})
target_link_libraries(cellfs_root PUBLIC cellfs_engine PRIVATE ${CMAKE_DL_LIBS})
