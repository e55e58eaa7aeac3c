weft_test(complex_vectors SOURCES test_vectors.c numbers.c DEVICES host simt cuda)
target_link_libraries(test_complex_vectors PRIVATE weft_vector_support)
weft_test(complex_matrices SOURCES test_matrices.c numbers.c DEVICES host simt cuda)
target_link_libraries(test_complex_matrices PRIVATE weft_vector_support)
