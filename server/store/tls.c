/* OpenSSL is set up here because hiredis's own set-up takes a certificate for any host. */
#include "server/store/tls.h"

#ifdef HAVE_REDIS_TLS
#include <hiredis/hiredis_ssl.h>
#include <openssl/ssl.h>

#include "server/base/config.h"

Status redis_tls_prepare(RedisTls **tls, Problem *problem) {
    *tls = SSL_CTX_new(TLS_client_method());
    if (!*tls)
        return FAIL_NO_MEMORY(problem);
    SSL_CTX_set_min_proto_version(*tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(*tls, SSL_VERIFY_PEER, NULL);
    if (config.redis_ca ? SSL_CTX_load_verify_file(*tls, config.redis_ca)
                        : SSL_CTX_set_default_verify_paths(*tls))
        return STATUS_OK;
    return FAIL(problem, STATUS_INVALID, "bad_option",
                "--redis-ca must name a readable PEM file of certificates.");
}

Status redis_tls_start(RedisTls *tls, redisContext *context, const char *host, Problem *problem) {
    SSL *connection = SSL_new(tls);
    if (!connection)
        return FAIL_NO_MEMORY(problem);
    if (!g_hostname_is_ip_address(host))
        SSL_set_tlsext_host_name(connection, host);
    if (SSL_set1_host(connection, host) && redisInitiateSSL(context, connection) == REDIS_OK)
        return STATUS_OK;
    const long verdict = SSL_get_verify_result(connection);
    SSL_free(connection);
    if (verdict == X509_V_OK)
        return FAIL(problem, STATUS_UNAVAILABLE, "store_unavailable", "TLS to Redis failed: %s.",
                    context->errstr);
    return FAIL(problem, STATUS_UNAVAILABLE, "store_refused",
                "Redis's certificate is not trusted: %s. Check the URL's host and --redis-ca.",
                X509_verify_cert_error_string(verdict));
}

#else

Status redis_tls_prepare(RedisTls **tls, Problem *problem) {
    return redis_tls_start(NULL, NULL, NULL, problem);
}

Status redis_tls_start(RedisTls *tls, redisContext *context, const char *host, Problem *problem) {
    return FAIL(problem, STATUS_INVALID, "bad_option",
                "TLS to Redis needs a build with hiredis 1.0 or later.");
}

#endif
