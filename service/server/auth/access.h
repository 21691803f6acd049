// Tokens, and what each may do.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "lockstep/v1/saved.pb.h"
#include "service/server/auth/local_user.h"
#include "service/streams/name_filter.h"

namespace lockstep {

// In the folder of keys.
inline constexpr char kAdminFile[] = "admin.json";
inline constexpr char kTokensFile[] = "tokens.json";

std::string NewSecret();

// Thread-safe.
class Grant {
 public:
  explicit Grant(v1::Token token) : token_(std::move(token)), streams_(token_.prefixes()) {}

  const v1::Token& token() const { return token_; }
  // Whether it is from OwnCaller. Every real token has a name.
  bool is_own() const { return token_.name().empty(); }
  absl::Status CheckMethod(const google::protobuf::MethodDescriptor& method) const;
  // Those that the token reaches.
  const NameFilter& streams() const { return streams_; }
  // These fail once the token is revoked.
  absl::Status CheckLive() const;
  absl::Status CheckStream(const std::string& stream) const;
  void Revoke() { revoked_ = true; }

 private:
  const v1::Token token_;
  const NameFilter streams_;
  std::atomic<bool> revoked_ = false;
};

using Caller = std::shared_ptr<const Grant>;

// For what the server does itself.
Caller OwnCaller();

// Where the tokens are kept. Access makes one call at a time.
struct TokenStore {
  std::function<absl::Status(v1::SavedTokens&)> read;
  std::function<absl::Status(const v1::SavedTokens&)> write;
};

TokenStore TokenFile(const std::filesystem::path& keys);

// What a call shows of who makes it.
struct Identity {
  // That header.
  std::string_view authorization;
  Endpoints ends;
};

// Thread-safe. Only the hashes of secrets are kept, but for the one in admin.json.
class Access {
 public:
  // Lets anyone do anything.
  Access() = default;
  // Uses the tokens in a folder of keys, and issues "admin" if there is none. `trust` says how
  // clients know the server.
  static absl::StatusOr<std::unique_ptr<Access>> Open(const std::filesystem::path& keys,
                                                      v1::Credentials trust);

  // For a server on loopback: its own user and root may do anything, and others need a token.
  static absl::StatusOr<std::unique_ptr<Access>> OpenLocal(TokenStore store);

  bool always_needs_token() const { return mode_ == Mode::kTokens; }
  // Fails with UNAUTHENTICATED or PERMISSION_DENIED.
  absl::StatusOr<Caller> Admit(const Identity& identity,
                               const google::protobuf::MethodDescriptor& method) const;

  // For tokens that other servers change too. `share` runs a change on the latest ones, and
  // passes it on. Call it before any other thread has the Access.
  using Change = std::function<absl::Status()>;
  void ShareThrough(std::function<absl::Status(const Change&)> share) { share_ = std::move(share); }
  // Reads the tokens again.
  absl::Status Reload();

  // These write to disk.
  absl::StatusOr<v1::Credentials> Create(const v1::Token& token);
  absl::StatusOr<v1::Token> Revoke(const std::string& name);
  absl::StatusOr<v1::ListTokensResponse> List() const;

 private:
  enum class Mode : uint8_t { kAnyone, kOwnUserOrTokens, kTokens };
  // By the hash of the secret.
  using Grants = std::map<std::string, std::shared_ptr<Grant>>;

  absl::Status CheckInUse() const;
  absl::Status Make(const Change& change);
  absl::Status Remove(const std::string& name, v1::Token& removed);
  absl::Status KeepAdminFile(const std::filesystem::path& keys);
  absl::Status Add(v1::Token token, const std::string& secret);
  Grants Current() const;
  absl::Status Replace(Grants grants);

  Mode mode_ = Mode::kAnyone;
  TokenStore store_;
  v1::Credentials trust_;
  std::function<absl::Status(const Change&)> share_;
  // Guards the store. It is apart, so that calls are admitted while the disk is slow.
  std::mutex change_mutex_;
  // Guards grants_.
  mutable std::mutex mutex_;
  Grants grants_;
};

}  // namespace lockstep
