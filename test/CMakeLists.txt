configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(unit)
add_subdirectory(client)
add_subdirectory(mock-cuda)
