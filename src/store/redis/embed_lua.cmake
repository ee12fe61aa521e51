# Joins lua/*.lua into one program, and writes it as lua_program.hpp. Each file is a module, which runs only when a
# call requires it.

file(GLOB lua_files ${CMAKE_CURRENT_LIST_DIR}/lua/*.lua)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lua_files} ${CMAKE_CURRENT_LIST_DIR}/lua)

# The whole is too long for one string literal.
set(lua_source "")
set(lua_parts "")
function(add_lua_part text)
  set(lua_source "${lua_source}${text}" PARENT_SCOPE)
  set(lua_parts "${lua_parts}R\"lua(${text})lua\",\n" PARENT_SCOPE)
endfunction()

add_lua_part("local loaded = {}\nlocal function require(name)\nif loaded[name] then return loaded[name] end\n")
foreach(file IN LISTS lua_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  # Redis is sent the whole program, so comments and indentation stay behind.
  string(REGEX REPLACE "\n *(--[^\n]*)?" "\n" text "\n${text}")
  add_lua_part("if name == '${name}' then loaded[name] = (function()\n${text}end)() end\n")
endforeach()
add_lua_part("return loaded[name]\nend\nreturn require(ARGV[1])\n")

set(lua_variants "")
foreach(flags " flags=no-writes" " flags=allow-oom" "")
  string(SHA1 hash "#!lua${flags}\n${lua_source}")
  string(APPEND lua_variants "LuaVariant{\"#!lua${flags}\\n\", \"${hash}\"}, ")
endforeach()

configure_file(${CMAKE_CURRENT_LIST_DIR}/lua_program.hpp.in lua_program.hpp @ONLY)
