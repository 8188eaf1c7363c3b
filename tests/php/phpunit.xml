<?xml version="1.0" encoding="UTF-8"?>
<!-- Unit tests of the support code. They need the extension, so main.rs runs them through `asis exec`. -->
<phpunit bootstrap="bootstrap.php"
         cacheResult="false"
         failOnEmptyTestSuite="true"
         failOnIncomplete="true"
         failOnRisky="true"
         failOnSkipped="true"
         failOnWarning="true">
    <testsuites>
        <testsuite name="values">
            <directory>Values</directory>
        </testsuite>
        <testsuite name="tape">
            <directory>Tape</directory>
        </testsuite>
        <testsuite name="source">
            <directory>Source</directory>
        </testsuite>
        <testsuite name="calls">
            <directory>Calls</directory>
        </testsuite>
    </testsuites>
</phpunit>
