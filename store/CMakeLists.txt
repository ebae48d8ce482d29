# The data model and the interface to a database: all that fs/ may see.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cc)
add_library(cellfs_model ${model_sources})
target_link_libraries(cellfs_model PUBLIC fmt::fmt Threads::Threads)

# The LSM engine. Its folders depend on each other in this order only.
file(GLOB engine_sources CONFIGURE_DEPENDS io/*.cc format/*.cc files/*.cc region/*.cc core/*.cc upkeep/*.cc bulk/*.cc
     engine/*.cc tools/*.cc)
add_library(cellfs_engine ${engine_sources})
target_link_libraries(cellfs_engine PUBLIC cellfs_model PRIVATE PkgConfig::zstd)
