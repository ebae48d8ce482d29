# What cmake --install puts in place, and the .deb of the same: cmake --build build --target package
include(GNUInstallDirs)
set(scripts ${PROJECT_SOURCE_DIR}/mount-scripts)

# The mount helper finds the program as ../bin/cellfs.
install(TARGETS cellfs DESTINATION bin)
install(PROGRAMS ${scripts}/mount.cellfs DESTINATION sbin)
install(FILES ${scripts}/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME cellfs.conf)
install(FILES ${scripts}/completions/cellfs.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME cellfs)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN cellfs.1 EXCLUDE)
configure_file(cmake/install_by_prefix.cmake.in install_by_prefix.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_by_prefix.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cellfs maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "HBase-style database as a file system")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Mounts its own store, a cellfs cluster or Apache HBase through FUSE. Tables,\nrows and families are directories, and cells are files with versions.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fuse3)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "jq, zookeeperd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
