<?xml version="1.0" encoding="UTF-8"?>
<!-- One small log of what went wrong. TorchServe's default is five files, with many lines for each request. -->
<Configuration>
  <Appenders>
    <RollingFile name="file" fileName="${sys:cxreport.log}" filePattern="${sys:cxreport.log}.%i">
      <PatternLayout pattern="%d{ISO8601} %p %t %m%n"/>
      <SizeBasedTriggeringPolicy size="10 MB"/>
      <DefaultRolloverStrategy max="2"/>
    </RollingFile>
  </Appenders>
  <Loggers>
    <Logger name="MODEL_LOG" level="info"/>
    <Root level="warn">
      <AppenderRef ref="file"/>
    </Root>
  </Loggers>
</Configuration>
