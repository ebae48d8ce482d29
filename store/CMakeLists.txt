# The data model and the interface to a database: all that fs/ may see.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cc)
add_library(cellfs_model ${model_sources})
target_link_libraries(cellfs_model PUBLIC fmt::fmt Threads::Threads)
