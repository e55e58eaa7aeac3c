find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(weft PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_sources(weft PRIVATE cuda_scope.c declarations.c distinct.c failure.c file.c fpenv.c hash.c list.c
               log.c outline.c parallel.c quota.c setting.c sized.c status.c new_file.c tables.c text.c token.c
               types.c)
