#include "store/local_disk.hpp"

#include <linux/magic.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>

namespace holdfast::detail {

bool is_network_filesystem_type(std::uint32_t type) {
    constexpr std::uint32_t lustre = 0x0bd00bd0;
    constexpr std::uint32_t gpfs = 0x47504653;
    constexpr std::uint32_t gfs2 = 0x01161970;
    constexpr std::uint32_t beegfs = 0x19830326;
    constexpr auto types = std::to_array<std::uint32_t>(
        {NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, CEPH_SUPER_MAGIC, V9FS_MAGIC,
         AFS_SUPER_MAGIC, AFS_FS_MAGIC, CODA_SUPER_MAGIC, OCFS2_SUPER_MAGIC, lustre, gpfs, gfs2, beegfs});
    return std::ranges::find(types, type) != types.end();
}

bool is_on_network_filesystem(const std::filesystem::path& absolute_path) {
    struct statfs filesystem{};
    std::filesystem::path path = absolute_path;
    while (::statfs(path.c_str(), &filesystem) != 0 && path.has_relative_path()) {
        path = path.parent_path();
    }
    return is_network_filesystem_type(static_cast<std::uint32_t>(filesystem.f_type));
}

}  // namespace holdfast::detail
