find_package(ZLIB REQUIRED)
weft_package_dependency("find_dependency(ZLIB)")
target_link_libraries(weft PRIVATE ZLIB::ZLIB)
target_sources(weft PRIVATE
  generate.c generate_grid.c generate_mesh.c generate_random.c
  decimal.c gzip.c input.c list_shape.c market_entries.c market_header.c market_parse.c read.c
  cells.c contents.c lines.c points.c scan.c table.c triangles.c
  forms/recognise.c forms/boeing.c forms/fortran.c forms/triplets.c forms/vector_table.c
  forms/binary.c forms/choice.c forms/libraries.c forms/petsc.c forms/petsc_scalars.c
  forms/npy.c forms/archive.c forms/npz.c forms/apart.c forms/mat.c forms/mat4.c forms/mat_child.c
  output.c write.c)
