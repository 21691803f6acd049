#include "service/server/auth/local_user.h"

#include <absl/cleanup/cleanup.h>
#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace lockstep {

// See sock_diag(7).
absl::StatusOr<uid_t> LocalUserOf(const Endpoints& ends) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof(request),
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U}};
  const int family = ends.client.BareHost().contains(':') ? AF_INET6 : AF_INET;
  request.body.sdiag_family = family;
  inet_diag_sockid& id = request.body.id;
  id = {.idiag_sport = htons(ends.client.port),
        .idiag_dport = htons(ends.server.port),
        .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
  if (inet_pton(family, ends.client.BareHost().c_str(), id.idiag_src) != 1 ||
      inet_pton(family, ends.server.BareHost().c_str(), id.idiag_dst) != 1)
    return absl::NotFoundError("it is not a TCP connection");

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0) return absl::ErrnoToStatus(errno, "cannot ask the kernel");
  const absl::Cleanup closer = [kernel] { close(kernel); };
  if (send(kernel, &request, sizeof(request), 0) < 0 ||
      recv(kernel, &reply, sizeof(reply), MSG_DONTWAIT) < 0)
    return absl::ErrnoToStatus(errno, "cannot ask the kernel");
  // A closed socket has no inode, and may read as root's. For want of a match, the kernel gives one
  // that listens on the client's port.
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || reply.body.idiag_inode == 0 ||
      reply.body.id.idiag_dport != id.idiag_dport)
    return absl::NotFoundError("the kernel does not know its socket");
  return reply.body.idiag_uid;
}

}  // namespace lockstep
