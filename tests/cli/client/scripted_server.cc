#include "tests/cli/client/scripted_server.h"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace memreuse::client {

struct ScriptedServer::State {
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int port = 0;
  SSL_CTX* tls = nullptr;
  std::string certificate;
  std::vector<std::string> requests;
  std::thread thread;

  void Certify(const std::string& name) {
    EVP_PKEY* const key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
    X509* const x509 = X509_new();
    X509_set_version(x509, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(x509), -86'400);
    X509_gmtime_adj(X509_getm_notAfter(x509), 86'400);
    X509_set_pubkey(x509, key);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "O", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
    X509_set_issuer_name(x509, X509_get_subject_name(x509));
    X509_EXTENSION* const names =
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, name.c_str());
    X509_add_ext(x509, names, -1);
    X509_sign(x509, key, nullptr);
    tls = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_certificate(tls, x509);
    SSL_CTX_use_PrivateKey(tls, key);
    BIO* const pem = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(pem, x509);
    certificate.resize(BIO_ctrl_pending(pem));
    BIO_read(pem, certificate.data(), static_cast<int>(certificate.size()));
    BIO_free(pem);
    X509_EXTENSION_free(names);
    X509_free(x509);
    EVP_PKEY_free(key);
  }

  void Serve(int connection, const Scripted& answer) {
    BIO* stream = BIO_new_socket(connection, BIO_CLOSE);
    if (tls != nullptr) stream = BIO_push(BIO_new_ssl(tls, 0), stream);
    std::string& request = requests.emplace_back();
    const auto read_more = [&] {
      std::array<char, 16'384> block{};
      const int count = BIO_read(stream, block.data(), block.size());
      if (count > 0) request.append(block.data(), count);
      return count > 0;
    };
    bool open = true;
    while (open && request.find("\r\n\r\n") == std::string::npos) open = read_more();
    const std::string length = "Content-Length: ";
    if (const std::size_t at = request.find(length); at != std::string::npos && !answer.early) {
      const std::size_t size =
          request.find("\r\n\r\n") + 4 + std::stoul(request.substr(at + length.size()));
      while (open && request.size() < size) open = read_more();
    }
    if (open) BIO_write(stream, answer.bytes.data(), static_cast<int>(answer.bytes.size()));
    while (open && answer.hangs) open = read_more();
    BIO_free_all(stream);
  }
};

Scripted Says(int status, const std::string& body, const std::string& headers) {
  return {"HTTP/1.1 " + std::to_string(status) + " Said\r\n" + headers +
          "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body};
}

ScriptedServer::ScriptedServer(std::vector<Scripted> script, const std::string& certified_name)
    : state_(std::make_unique<State>()) {
  std::signal(SIGPIPE, SIG_IGN);
  if (!certified_name.empty()) state_->Certify(certified_name);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(state_->listener, generic, size) != 0 ||
      getsockname(state_->listener, generic, &size) != 0 ||
      (!script.empty() && listen(state_->listener, 8) != 0)) {
    throw std::runtime_error("cannot listen on loopback");
  }
  state_->port = ntohs(address.sin_port);
  state_->thread = std::thread([state = state_.get(), script = std::move(script)] {
    for (const Scripted& answer : script) {
      const int connection = accept4(state->listener, nullptr, nullptr, SOCK_CLOEXEC);
      if (connection < 0) return;
      state->Serve(connection, answer);
    }
  });
}

ScriptedServer::~ScriptedServer() {
  Requests();
  close(state_->listener);
  SSL_CTX_free(state_->tls);
}

std::string ScriptedServer::port() const { return std::to_string(state_->port); }
std::string ScriptedServer::certificate() const { return state_->certificate; }

std::vector<std::string> ScriptedServer::Requests() {
  shutdown(state_->listener, SHUT_RDWR);
  if (state_->thread.joinable()) state_->thread.join();
  return state_->requests;
}

}  // namespace memreuse::client
