weft_test(blocks SOURCES test_blocks.c numbers.c DEVICES host simt cuda)
