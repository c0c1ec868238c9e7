#include "widgets/model/common_subsequence.h"

#include <dtl/dtl.hpp>

namespace blockscope {

std::vector<IndexPair> commonPlaces(const std::vector<std::string>& left,
                                    const std::vector<std::string>& right) {
    dtl::Diff<std::string> diff(left, right);
    diff.compose();
    std::vector<IndexPair> common;
    IndexPair next;
    for (const auto& [text, edit] : diff.getSes().getSequence()) {
        if (edit.type == dtl::SES_COMMON)
            common.push_back(next);
        next.first += edit.type == dtl::SES_ADD ? 0 : 1;
        next.second += edit.type == dtl::SES_DELETE ? 0 : 1;
    }
    return common;
}

} // namespace blockscope
