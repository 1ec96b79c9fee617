#pragma once

#include <string>
#include <string_view>

namespace breakeven {

// The text of the last `"key": "text"`, which is all that is needed from a comment or a tag.
std::string_view quoted_member(std::string_view text, std::string_view quoted_key);

// The `node_id` in the comment that dbt adds to a statement; empty if there is none.
std::string_view dbt_node(std::string_view query_text);

// A name that stays the same from run to run: the dbt node, else the query tag, else "hash:" and
// the parameterized hash. Empty if there is none of these. It never holds the statement's text.
std::string job_name(std::string_view query_text, std::string_view query_tag,
                     std::string_view query_hash);

}  // namespace breakeven
