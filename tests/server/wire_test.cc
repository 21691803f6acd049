// What other gRPC clients can do and the C++ client cannot.
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/client_unary_call.h>
#include <grpcpp/security/credentials.h>

#include <memory>
#include <string>

#include "grpc/health/v1/health.pb.h"
#include "lockstep/v1/service.grpc.pb.h"
#include "tests/server/fixture.h"

namespace lockstep {
namespace {

using ::testing::HasSubstr;

class WireTest : public ServerTest {
 protected:
  void TearDown() override {
    stub_.reset();
    channel_.reset();
    ServerTest::TearDown();
  }

  static grpc::ChannelArguments WithoutProxy() {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return arguments;
  }

  static v1::PushRequest OneRow(const std::string& stream) {
    v1::PushRequest request;
    request.set_stream(stream);
    request.mutable_batch()->add_rows()->mutable_values()->Resize(kWidth, 0);
    return request;
  }

  // Writes every request before it reads any acknowledgement.
  grpc::Status IngestAll(const std::vector<v1::PushRequest>& requests) {
    grpc::ClientContext context;
    const auto call = stub_->Ingest(&context);
    for (const v1::PushRequest& request : requests) call->Write(request);
    call->WritesDone();
    while (call->Read(&ack_)) {
    }
    return call->Finish();
  }

  std::shared_ptr<grpc::Channel> channel_ = grpc::CreateCustomChannel(
      server_.address(), grpc::InsecureChannelCredentials(), WithoutProxy());
  std::unique_ptr<v1::Lockstep::Stub> stub_ = v1::Lockstep::NewStub(channel_);
  v1::Ack ack_;
};

TEST_F(WireTest, OnlyTheFirstRequestOfAnIngestNamesTheStream) {
  std::vector<v1::PushRequest> requests(5000, OneRow(""));
  requests[0].set_stream("s");
  EXPECT_TRUE(IngestAll(requests).ok());
  EXPECT_EQ(ack_.batches(), 5000);
  EXPECT_EQ(ack_.rows(), 5000);
  EXPECT_TRUE(IngestAll({}).ok());
}

TEST_F(WireTest, AnAckThatCanWaitComesWithTheNextOrAtTheEnd) {
  grpc::ClientContext context;
  const auto call = stub_->Ingest(&context);
  for (uint64_t rows = 1; rows <= 5; ++rows) {
    v1::PushRequest request = OneRow("s");
    request.set_ack_can_wait(rows != 3);
    call->Write(request);
    while (RowCount() < rows) {
    }
  }
  call->WritesDone();
  std::vector<uint64_t> acknowledged;
  while (call->Read(&ack_)) acknowledged.push_back(ack_.batches());
  EXPECT_TRUE(call->Finish().ok());
  EXPECT_THAT(acknowledged, testing::ElementsAre(3, 5));
}

TEST_F(WireTest, AnIngestFeedsOneStream) {
  EXPECT_THAT(IngestAll({OneRow("s"), OneRow("t"), OneRow("s")}).error_message(),
              HasSubstr(R"(feeds stream "s", not "t")"));
  EXPECT_EQ(ack_.rows(), 1);
  EXPECT_EQ(RowCount(), 1);
}

TEST_F(WireTest, AMalformedRequestIsNotTakenForTheEnd) {
  v1::PushRequest latin1 = OneRow("s");
  latin1.mutable_batch()->add_channels("temp\xe9rature");
  EXPECT_THAT(IngestAll({OneRow("s"), latin1}).error_message(), HasSubstr("UTF-8"));
  EXPECT_EQ(ack_.rows(), 1);
}

TEST_F(WireTest, RefusesAPageTokenThatItDidNotGive) {
  v1::ListAlarmsRequest request;
  request.set_stream("s");
  request.set_page_token("next");
  grpc::ClientContext context;
  v1::ListAlarmsResponse response;
  EXPECT_EQ(stub_->ListAlarms(&context, request, &response).error_code(), grpc::INVALID_ARGUMENT);
}

TEST_F(WireTest, AnswersHealthChecks) {
  for (const char* service : {"", "lockstep.v1.Lockstep"}) {
    grpc::health::v1::HealthCheckRequest request;
    request.set_service(service);
    grpc::health::v1::HealthCheckResponse response;
    grpc::ClientContext context;
    const grpc::internal::RpcMethod check("/grpc.health.v1.Health/Check",
                                          grpc::internal::RpcMethod::NORMAL_RPC);
    ASSERT_TRUE(
        grpc::internal::BlockingUnaryCall(channel_.get(), check, &context, request, &response)
            .ok());
    EXPECT_EQ(response.status(), grpc::health::v1::HealthCheckResponse::SERVING);
  }
}

}  // namespace
}  // namespace lockstep
