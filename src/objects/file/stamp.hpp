#pragma once

// A file's stamp is in an extended attribute, with the size and time that the file had then. A program that
// writes to the file leaves the attribute there, but changes the time.

#include <holdfast/objects/store.hpp>

namespace holdfast::objects {

/// It does nothing for a write without a time, or on a file system without such attributes.
void set_file_stamp(int file, const Write& write);

/// Gives `object`, which is the file at `path`, its stamp, if it has one that still holds.
void read_file_stamp(const std::string& path, Object& object);

}  // namespace holdfast::objects
