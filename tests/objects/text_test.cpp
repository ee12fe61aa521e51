#include "objects/cloud/text.hpp"

#include "objects/azure/metadata.hpp"
#include "objects/fixture.hpp"

namespace holdfast::testing {

TEST(ObjectText, ReadsTimesInEachFormat) {
    const FileTime time{784'111'777s};
    EXPECT_EQ(parse_time("Sun, 06 Nov 1994 08:49:37 GMT"), time);
    EXPECT_EQ(parse_time("1994-11-06T08:49:37Z"), time);
    EXPECT_EQ(parse_time("1994-11-06T10:19:37.25+01:30"), time + 250ms);
    EXPECT_EQ(parse_time("784111777"), time);
    EXPECT_EQ(parse_time("784111777.0000000019"), time + 1ns);
    for (const char* text : {"", "Tuesday", "1994-11-06T08:49:37", "1.2.3", "1e9", "99999999999", "x GMT"}) {
        EXPECT_FALSE(parse_time(text)) << text;
    }
    for (const FileTime exact : {time + 1ns, FileTime{}, FileTime{-500ms}, FileTime{-1500ms}}) {
        EXPECT_EQ(parse_time(seconds_text(exact)), exact);
        EXPECT_EQ(parse_time(rfc3339_text(exact)), exact);
    }
}

TEST(ObjectText, MetadataThatAzureRefusesIsEscapedWithoutLoss) {
    EXPECT_EQ(to_azure_name("a_b"), "a_b");
    EXPECT_EQ(to_azure_name("a-b_c"), "hf_a_2db_5fc");
    for (const char* name : {"a-b_c", "1a", "hf_a", "hf_a_0ab", "a.b"}) {
        EXPECT_EQ(from_azure_name(to_azure_name(name)), name);
    }
    EXPECT_EQ(to_azure_value("é"), "=?UTF-8?B?w6k=?=");
}

TEST(ObjectFault, SurvivesBeingAnError) {
    for (int fault = 0; fault <= static_cast<int>(Fault::cancelled); ++fault) {
        EXPECT_EQ(static_cast<int>(fault_of(to_error(static_cast<Fault>(fault), "x").within("y"))), fault);
    }
    EXPECT_EQ(fault_of(Error::timed_out("x")), Fault::transient);
    EXPECT_EQ(fault_of(Error::invalid_input("x")), Fault::permanent);
}

}  // namespace holdfast::testing
