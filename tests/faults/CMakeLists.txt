string(LENGTH "${WEFT_SANITIZE}" sanitizers)
add_library(weft_test_scenes STATIC algebra.c complex.c eig.c lstsq.c multigrid.c renumbering.c scene.c
            solves.c statements.c tasks.c ../renumber/shuffled.c)
target_link_libraries(weft_test_scenes PUBLIC weft_test_support)
set(quick_cc QUICK_CC="${CMAKE_CURRENT_SOURCE_DIR}/quick-cc")
target_compile_definitions(weft_test_scenes PUBLIC ${quick_cc} IS_SANITIZED=$<BOOL:${sanitizers}>)

weft_test(faults_sweep SOURCES sweep.c DEVICES host)
set_tests_properties(faults_sweep.host PROPERTIES COST 100) # the longest test starts first
weft_test(faults_cache SOURCES cache.c)
weft_test(faults_lifetime SOURCES lifetime.c DEVICES host emu cuda)
foreach(topic sweep cache lifetime)
  target_link_libraries(test_faults_${topic} PRIVATE weft_test_scenes)
endforeach()

add_library(weft_test_faults OBJECT allocator.c fault.c faulty.c)
target_compile_definitions(weft_test_faults PUBLIC ${quick_cc})
target_link_libraries(weft_test_faults PUBLIC weft_test_support)
foreach(call free malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup
             vasprintf tsearch mmap fdopendir gzdopen newlocale pthread_key_create pthread_create)
  target_link_options(weft_test_faults INTERFACE LINKER:--wrap=${call})
endforeach()
target_link_libraries(test_faults_sweep PRIVATE weft_test_faults)
weft_test(faults_updates SOURCES updates.c DEVICES host cuda)
target_link_libraries(test_faults_updates PRIVATE weft_test_faults)
target_link_options(test_faults_cache PRIVATE LINKER:--wrap=writev)
