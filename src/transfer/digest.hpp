#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace holdfast::transfer {

/// 24 hexadecimal digits that stand for a list of texts.
[[nodiscard]] std::string fingerprint(std::initializer_list<std::string_view> texts);

/// An MD5 of bytes that come in pieces.
class Md5 {
public:
    Md5();
    void add(std::string_view bytes);
    /// In hexadecimal.
    [[nodiscard]] std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace holdfast::transfer
