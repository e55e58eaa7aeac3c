target_sources(weft PRIVATE cudss.c direct.c factor.c forecast.c library.c ranks.c substitution.c
  system.c)

# A program that links libweft.a has nothing of weft's beside it, so it also looks in this build.
set(module libweft-direct.so)
get_target_property(library_type weft TYPE)
if(library_type STREQUAL "STATIC_LIBRARY" AND NOT SKBUILD)
  set(built_in "${PROJECT_BINARY_DIR}")
endif()
set_source_files_properties(library.c TARGET_DIRECTORY weft PROPERTIES
  COMPILE_DEFINITIONS "WF_DIRECT_MODULE=\"${module}\";WF_DIRECT_BUILT_IN=\"${built_in}\"")

if(WEFT_DIRECT)
  add_subdirectory(mumps)
endif()
