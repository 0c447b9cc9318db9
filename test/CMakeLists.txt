configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(unit)
add_subdirectory(client)
add_subdirectory(mock-cuda)
add_subdirectory(sanitized)

# What the tests need beyond `all`. A part may have been left out for want of a package.
add_custom_target(tests)
foreach(target unit-tests client-tests mock-cuda wheel)
  if(TARGET ${target})
    add_dependencies(tests ${target})
  endif()
endforeach()
