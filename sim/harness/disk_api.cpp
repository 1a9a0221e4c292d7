// The C functions behind coosca/simulate/disk.py.
#include "../reference/disk.h"
#include "machine.h"

using reference::Disk;

#define API extern "C" __attribute__((visibility("default")))

API Disk* coosca_new_disk(int file, uint64_t bytes) { return new Disk(file, bytes); }
API void coosca_delete_disk(Disk* disk) { delete disk; }
API void coosca_insert_disk(harness::Machine* machine, Disk* disk) { machine->insert_disk(disk); }
API int coosca_disk_error(Disk* disk) { return disk->error; }
API bool coosca_disk_is_changed(Disk* disk) { return !disk->written.empty(); }

// Puts the sectors that were written into a copy of the image. Gives 0, or an errno.
API int coosca_save_disk_changes(Disk* disk, int file) {
    for (const auto& [number, sector] : disk->written) {
        const ssize_t count = pwrite(file, sector.data(), sector.size(), off_t{number} * sector.size());
        if (count != Disk::sector_size) return count < 0 ? errno : ENOSPC;
    }
    return 0;
}
