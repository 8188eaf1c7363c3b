<?xml version="1.0" encoding="UTF-8"?>
<!-- NOTICE -->
<phpunit bootstrap="asis/bootstrap.php"
         failOnEmptyTestSuite="true"
         failOnIncomplete="true"
         failOnRisky="true"
         failOnSkipped="true"
         resolveDependencies="false">
    <testsuites>
        <testsuite name="current behaviour">
            <directory>CurrentBehaviour</directory>
        </testsuite>
    </testsuites>
    <php>
        <ini name="memory_limit" value="1G"/>
    </php>
</phpunit>
