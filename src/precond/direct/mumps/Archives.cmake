# Finds the static libraries of the direct method. Where the system lacks them and has apt, their
# packages are unpacked into the build folder. That needs no root, so it works under pip, and it
# neither brings in MPI nor replaces the system's BLAS, as installing them would.
set(WEFT_DIRECT_PACKAGES libmumps-seq-dev libmumps-headers-dev libscotch-dev libopenblas-serial-dev)

function(_weft_look_for_archives root)
  # A compiler that is not Debian's knows no CMAKE_LIBRARY_ARCHITECTURE.
  set(folders "${root}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}"
              "${root}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
  file(GLOB compilers "${root}/usr/lib/gcc/*/*")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libgfortran.a
                  OUTPUT_VARIABLE fortran OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET fortran PARENT_PATH fortran)
  set(archives "" PARENT_SCOPE)
  set(found)
  foreach(names "dmumps_seq;dmumps" "zmumps_seq;zmumps" "mumps_common_seq;mumps_common"
                "pord_seq;pord" "mpiseq_seq;mpiseq" esmumps scotch
                "openblas-serial/libopenblas.a;openblas" gfortran)
    list(TRANSFORM names REPLACE "^([a-z_]+)$" "lib\\1.a")
    unset(archive)
    find_library(archive NAMES ${names} HINTS ${folders} ${fortran} ${compilers} NO_CACHE)
    if(NOT archive)
      return()
    endif()
    list(APPEND found "${archive}")
  endforeach()
  find_path(header dmumps_c.h HINTS "${root}/usr/include" NO_CACHE)
  if(header)
    set(archives "${found}" PARENT_SCOPE)
    set(headers "${header}" PARENT_SCOPE)
  endif()
endfunction()

function(_weft_unpack_packages root)
  find_program(apt_get apt-get NO_CACHE)
  if(NOT apt_get)
    return()
  endif()
  execute_process(COMMAND gcc -dumpversion OUTPUT_VARIABLE gcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(download download ${WEFT_DIRECT_PACKAGES} libgfortran-${gcc}-dev)
  set(work "${root}/download")
  set(quietly WORKING_DIRECTORY "${work}" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET TIMEOUT 300)
  file(MAKE_DIRECTORY "${work}/lists/partial")
  message(STATUS "Downloading MUMPS, Scotch and OpenBLAS with apt-get, for the direct method")
  execute_process(COMMAND ${apt_get} ${download} ${quietly})
  if(failed) # the system's lists are missing or stale, and only root may renew those
    set(own_lists -o "Dir::State::Lists=${work}/lists" -o "Dir::Cache=${work}")
    execute_process(COMMAND ${apt_get} ${own_lists} update ${quietly})
    execute_process(COMMAND ${apt_get} ${own_lists} ${download} ${quietly})
  endif()
  file(GLOB packages "${work}/*.deb")
  foreach(package IN LISTS packages)
    execute_process(COMMAND dpkg-deb --extract "${package}" "${root}")
  endforeach()
  file(REMOVE_RECURSE "${work}")
endfunction()

# Sets `archives` and `headers`, or leaves `archives` empty.
macro(weft_find_direct_archives)
  _weft_look_for_archives("${WEFT_DOWNLOADS}")
  if(NOT archives AND WEFT_DOWNLOADS AND NOT CMAKE_CROSSCOMPILING)
    _weft_unpack_packages("${WEFT_DOWNLOADS}")
    _weft_look_for_archives("${WEFT_DOWNLOADS}")
  endif()
endmacro()

# The libraries' licences ask that their terms go with the module.
function(weft_write_direct_notice path)
  file(READ NOTICE text)
  foreach(package libmumps-seq-dev libscotch-dev libopenblas-serial-dev)
    unset(terms)
    find_file(terms share/doc/${package}/copyright HINTS "${WEFT_DOWNLOADS}/usr" /usr NO_CACHE)
    if(terms)
      file(READ "${terms}" terms)
      string(APPEND text "\n==== ${package}\n\n${terms}")
    endif()
  endforeach()
  file(WRITE "${path}" "${text}")
endfunction()
