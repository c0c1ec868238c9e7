#pragma once

// Closes the pages of registered memory that the device is using, so that host code which comes early faults.
// The first and last page may hold other data too, which a system call could then not reach. They are closed
// only in the heap of a program that has no other thread and no open file.

#include "gpu/runtime/client/wire.h"

namespace blockscope::client {

/// Takes a guard that `isRegistered`. Pages must be held open.
void guardRegisteredBytes(const wire::Guard& guard);
/// Opens the pages that hold other data too.
void openSharedPages();
/// Opens every page that is closed now, and leaves it so.
void abandonRegisteredPages();
/// True if bytes that should be guarded have been left open since the last call.
bool takeUnguardedNotice();

/// True if a page of these bytes is closed.
bool touchesClosedPage(const void* bytes, std::size_t sizeBytes);
/// True if the address is in a closed page, and the device's work does not forbid this access.
bool isBesideGuardedBytes(const void* address, bool writes);

/// All pages are open from the first hold until each has been ended.
void holdPagesOpen();
void endHoldOnPages();

class PagesHeldOpen {
public:
    PagesHeldOpen() { holdPagesOpen(); }
    PagesHeldOpen(const PagesHeldOpen&) = delete;
    PagesHeldOpen& operator=(const PagesHeldOpen&) = delete;
    ~PagesHeldOpen() { endHoldOnPages(); }
};

} // namespace blockscope::client
