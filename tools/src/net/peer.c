#include "net/peer.h"

#ifdef AGENTDB_HAS_OPENSSL

#include "base/library.h"
#include "base/number.h"
#include "connection/host.h"

#include <fcntl.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static int peer_connect_to(const struct sockaddr *address, socklen_t size, unsigned seconds) {
    struct timeval patience = { .tv_sec = seconds };
    int fd = socket(address->sa_family, SOCK_STREAM, 0);
    if (fd >= 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 && connect(fd, address, size) == 0)
        return fd;
    close(fd);
    return -1;
}

int peer_connect(const Host *host, unsigned seconds) {
    struct sockaddr_un local = { .sun_family = AF_UNIX };
    if (host_is_socket(host)) {
        strncpy(local.sun_path, host->name, sizeof local.sun_path - 1);
        return peer_connect_to((struct sockaddr *)&local, sizeof local, seconds);
    }
    NumberText digits;
    struct addrinfo *found;
    if (getaddrinfo(host_address(host), number_from_integer(&digits, host->port).ptr,
                    &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found) != 0)
        return -1;
    int fd = -1;
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        fd = peer_connect_to(each->ai_addr, each->ai_addrlen, seconds);
    freeaddrinfo(found);
    return fd;
}

bool peer_fail(Call *call, const char *hint, const char *what) {
    unsigned long code = ERR_get_error();
    const char *reason = ERR_GET_LIB(code) == ERR_LIB_SYS ? error_system_text(&call->arena, ERR_GET_REASON(code))
                                                          : ERR_reason_error_string(code);
    ERR_clear_error();
    return call_fail(call, ERROR_CONNECTION, hint, "%s: %s", what, reason ? reason : "no reason given");
}

static bool peer_configure(Call *call, SSL_CTX *settings, const Target *target, const Tls *tls) {
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
    SSL_CTX_set_verify(settings, tls_checks_authority(tls) ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    if (tls_checks_authority(tls) && !SSL_CTX_load_verify_locations(settings, tls->roots_file, NULL))
        return peer_fail(call, "sslrootcert must name a readable PEM file.", "could not load the TLS roots");
    /* With a pass phrase given, an encrypted key fails rather than prompts on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(settings, "");
    const char *key = target->sslkey ? target->sslkey : target->sslcert;
    if (target->sslcert &&
        (!SSL_CTX_use_certificate_chain_file(settings, target->sslcert) ||
         !SSL_CTX_use_PrivateKey_file(settings, key, SSL_FILETYPE_PEM) || !SSL_CTX_check_private_key(settings)))
        return peer_fail(call, "sslcert and sslkey must name PEM files that belong together, unencrypted.",
                         "could not load the client certificate");
    return true;
}

static bool peer_expect_name(SSL *ssl, const Host *host, bool checks) {
    const char *name = host_is_socket(host) ? "localhost" : host->name;
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (host_is_address(name))
        return !checks || X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name);
    return (!checks || SSL_set1_host(ssl, name)) && SSL_set_tlsext_host_name(ssl, name);
}

SSL *peer_new_tls(Call *call, const Target *target, const Tls *tls) {
    if (!library_load(call, "openssl"))
        return NULL;
    ERR_clear_error();
    SSL_CTX *settings = SSL_CTX_new(TLS_client_method());
    SSL *ssl = settings && peer_configure(call, settings, target, tls) ? SSL_new(settings) : NULL;
    SSL_CTX_free(settings);
    if (ssl && peer_expect_name(ssl, target->hosts, tls->level == TLS_VERIFIED))
        return ssl;
    SSL_free(ssl);
    peer_fail(call, NULL, "could not set up TLS");
    return NULL;
}

void peer_explain_handshake(Call *call, SSL *ssl, const Target *target, const Tls *tls) {
    TlsFault fault = SSL_get_state(ssl) == TLS_ST_CW_CLNT_HELLO ? TLS_FAULT_NOT_OFFERED : TLS_FAULT_OTHER;
    long verdict = SSL_get_verify_result(ssl);
    if (tls_checks_authority(tls) && verdict != X509_V_OK) {
        bool is_misnamed = verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
        bool is_untimely = verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID;
        fault = is_misnamed ? TLS_FAULT_WRONG_NAME : is_untimely ? TLS_FAULT_OTHER : TLS_FAULT_UNKNOWN_CA;
        call->error.message = arena_printf(&call->arena, "could not verify the server's certificate: %s",
                                           X509_verify_cert_error_string(verdict));
    }
    call->error.hint = tls_hint(call, target, fault);
}

const char *peer_fingerprint(Call *call, int fd, const Target *target, const Tls *tls) {
    SSL *ssl = peer_new_tls(call, target, tls);
    if (!ssl)
        return NULL;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    Buffer hex = { .arena = &call->arena };
    X509 *certificate = SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1 ? SSL_get_peer_certificate(ssl) : NULL;
    if (certificate && X509_digest(certificate, EVP_sha1(), digest, &size)) {
        buffer_add_hex(&hex, (Str){ (const char *)digest, size });
    } else {
        peer_fail(call, NULL, "TLS failed");
        peer_explain_handshake(call, ssl, target, tls);
    }
    X509_free(certificate);
    SSL_free(ssl);
    return call_ok(call) ? buffer_text(&hex).ptr : NULL;
}

#endif
