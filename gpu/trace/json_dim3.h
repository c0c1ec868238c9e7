#pragma once

#include "gpu/formats/json_fields.h"
#include "gpu/trace/launch.h"

template <>
struct blockscope::Fields<blockscope::Dim3> {
    static void visit(auto field, auto& extent) {
        field("x", extent.x);
        field("y", extent.y);
        field("z", extent.z);
    }
};

template <>
struct blockscope::Fields<blockscope::BlockRange> {
    static void visit(auto field, auto& blocks) {
        field("first", blocks.first);
        field("last", blocks.last);
    }
};
