# Writes the files in `folder` as web_files.cpp, which defines what web_files.hpp declares.

file(GLOB_RECURSE names RELATIVE ${folder} ${folder}/*.html ${folder}/*.css ${folder}/*.mjs ${folder}/*.svg)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${folder}/${name} text)
  string(APPEND entries "WebFile{\"/${name}\", R\"web_file(${text})web_file\"},\n")
endforeach()

file(WRITE web_files.cpp "// NOLINTBEGIN
#include <array>
#include \"dashboard/web_files.hpp\"
std::span<const holdfast::dashboard::WebFile> holdfast::dashboard::web_files() {
static constexpr std::array files{${entries}};
return files;
}
// NOLINTEND
")
