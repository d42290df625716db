BEGIN TRANSACTION;
CREATE TABLE addressees (
	request_key TEXT NOT NULL, 
	name TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT addressees_pk PRIMARY KEY (request_key, name), 
	CONSTRAINT addressees_requests_fk FOREIGN KEY(request_key) REFERENCES requests ("key")
);
INSERT INTO "addressees" VALUES('24693d3c3303656c','UBEN','TSANDBOX','2026-12-25 18:47:40.826524');
INSERT INTO "addressees" VALUES('24693d3c3303656c','!UANA','TSANDBOX','2026-12-25 18:47:40.826524');
INSERT INTO "addressees" VALUES('aa0de408661087b5','UBEN','TSANDBOX','2026-12-25 18:47:41.013745');
INSERT INTO "addressees" VALUES('aa0de408661087b5','!UANA','TSANDBOX','2026-12-25 18:47:41.013745');
INSERT INTO "addressees" VALUES('1c46d6992bf0dbb3','UBEN','TSANDBOX','2026-12-25 18:47:41.109984');
INSERT INTO "addressees" VALUES('1c46d6992bf0dbb3','!UANA','TSANDBOX','2026-12-25 18:47:41.109984');
INSERT INTO "addressees" VALUES('4cd8185e12c39252','UBEN','TSANDBOX','2026-12-25 18:47:41.238050');
INSERT INTO "addressees" VALUES('4cd8185e12c39252','!UANA','TSANDBOX','2026-12-25 18:47:41.238050');
INSERT INTO "addressees" VALUES('7d7f2dbaf1c9d0cc','UBEN','TSANDBOX','2026-12-25 18:47:41.341924');
INSERT INTO "addressees" VALUES('7d7f2dbaf1c9d0cc','!UANA','TSANDBOX','2026-12-25 18:47:41.341924');
INSERT INTO "addressees" VALUES('93d027e9fc3c6702','UANA','TSANDBOX','2026-12-25 18:47:41.500960');
INSERT INTO "addressees" VALUES('fac5182ecbd9f92a','UBEN','TSANDBOX','2026-12-25 18:47:41.688526');
INSERT INTO "addressees" VALUES('fac5182ecbd9f92a','!UANA','TSANDBOX','2026-12-25 18:47:41.688526');
INSERT INTO "addressees" VALUES('0f56831930161dd2','UBEN','TSANDBOX','2026-12-25 18:47:41.807709');
INSERT INTO "addressees" VALUES('0f56831930161dd2','!UANA','TSANDBOX','2026-12-25 18:47:41.807709');
INSERT INTO "addressees" VALUES('89ba746cddd7fc71','UBEN','TSANDBOX','2026-12-25 18:47:41.932493');
INSERT INTO "addressees" VALUES('89ba746cddd7fc71','!UANA','TSANDBOX','2026-12-25 18:47:41.932493');
INSERT INTO "addressees" VALUES('3158d3338d585aca','UBEN','TSANDBOX','2026-12-25 18:47:41.987574');
INSERT INTO "addressees" VALUES('3158d3338d585aca','!UANA','TSANDBOX','2026-12-25 18:47:41.987574');
INSERT INTO "addressees" VALUES('df6d6d23eaedb417','@finance','TSANDBOX','2026-12-25 18:47:42.079257');
INSERT INTO "addressees" VALUES('df6d6d23eaedb417','!UANA','TSANDBOX','2026-12-25 18:47:42.079257');
INSERT INTO "addressees" VALUES('df6d6d23eaedb417','!UBEN','TSANDBOX','2026-12-25 18:47:42.079257');
INSERT INTO "addressees" VALUES('0b75de7f55492311','@finance','TSANDBOX','2026-12-25 18:47:43.071581');
INSERT INTO "addressees" VALUES('0b75de7f55492311','!UANA','TSANDBOX','2026-12-25 18:47:43.071581');
INSERT INTO "addressees" VALUES('0b75de7f55492311','!UBEN','TSANDBOX','2026-12-25 18:47:43.071581');
INSERT INTO "addressees" VALUES('f937d386b01b5eee','UBEN','TSANDBOX','2026-12-25 18:47:43.552566');
INSERT INTO "addressees" VALUES('f937d386b01b5eee','!UANA','TSANDBOX','2026-12-25 18:47:43.552566');
CREATE TABLE audit (
	workspace TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	event TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	CONSTRAINT audit_pk PRIMARY KEY (workspace, seq)
);
INSERT INTO "audit" VALUES('TSANDBOX',1,'{"workspace":"TSANDBOX","seq":1,"at":"2026-12-25T18:47:40.188+00:00","event":"key.created","key":"4e064c49ae39b88f","name":"ci","owner":"UANA","channel":"CSUPPORT","by":"operator"}','5c1f37d001db97b6545fe650b3907e34dda092f4eb2a5ad072f56b017379d1c3');
INSERT INTO "audit" VALUES('TSANDBOX',2,'{"workspace":"TSANDBOX","seq":2,"at":"2026-12-25T18:47:40.809+00:00","event":"run.started","run":"959bc93d130cfeb3","agent":"ci","by":"UANA","channel":"CSUPPORT","key":"4e064c49ae39b88f"}','3ccf70ca986f96e66a911d8ce9997df20f8f0a0e69bb29e4ace01c382eaaf840');
INSERT INTO "audit" VALUES('TSANDBOX',3,'{"workspace":"TSANDBOX","seq":3,"at":"2026-12-25T18:47:40.817+00:00","event":"call.ready","run":"959bc93d130cfeb3","call":"142facc1794a5c1c","tool":"deploy","requester":"UANA","args":{"version":"v7"}}','7b302f030239cc89783f57eb2ac0284182c611b3e99532b6abfbdc00c8e95b3b');
INSERT INTO "audit" VALUES('TSANDBOX',4,'{"workspace":"TSANDBOX","seq":4,"at":"2026-12-25T18:47:40.826+00:00","event":"call.waiting","run":"959bc93d130cfeb3","call":"142facc1794a5c1c","tool":"deploy"}','284457fef9958db53cec93b1c50b7cca5da4099406066c53cec048852335a39b');
INSERT INTO "audit" VALUES('TSANDBOX',5,'{"workspace":"TSANDBOX","seq":5,"at":"2026-12-25T18:47:40.826+00:00","event":"request.open","run":"959bc93d130cfeb3","request":"24693d3c3303656c","call":"142facc1794a5c1c","kind":"approval","approvers":["UBEN"]}','9b4d0edf12c2637ed8c77fbd29be8122e6c32816cbca03840ee9c6682c1561f0');
INSERT INTO "audit" VALUES('TSANDBOX',6,'{"workspace":"TSANDBOX","seq":6,"at":"2026-12-25T18:47:40.836+00:00","event":"run.pending","run":"959bc93d130cfeb3"}','1c83d752bc7835f34ebfa8cd21315722bb56916bed3b024ed970d9d3602c9f84');
INSERT INTO "audit" VALUES('TSANDBOX',7,'{"workspace":"TSANDBOX","seq":7,"at":"2026-12-25T18:47:40.971+00:00","event":"run.started","run":"da44fb02bbcdaebc","agent":"support","by":"UANA","channel":"CSUPPORT"}','71063e63605255d2ca6a9106cb353ae560a9ec5362bee54e87357652bec7d809');
INSERT INTO "audit" VALUES('TSANDBOX',8,'{"workspace":"TSANDBOX","seq":8,"at":"2026-12-25T18:47:40.994+00:00","event":"run.running","run":"da44fb02bbcdaebc"}','86979e4a718cec1019e993821c056656d9e86e01e836fae105aee1f17f11dc26');
INSERT INTO "audit" VALUES('TSANDBOX',9,'{"workspace":"TSANDBOX","seq":9,"at":"2026-12-25T18:47:41.012+00:00","event":"call.waiting","run":"da44fb02bbcdaebc","call":"c10766cb218ac8c2","tool":"refund","requester":"UANA","args":{"order_id":"desk","amount":50.0},"rule":2}','83360a3452eeda46c756ecae4f821b5e9995df72e0f0aab94e72e383a939f749');
INSERT INTO "audit" VALUES('TSANDBOX',10,'{"workspace":"TSANDBOX","seq":10,"at":"2026-12-25T18:47:41.014+00:00","event":"request.open","run":"da44fb02bbcdaebc","request":"aa0de408661087b5","call":"c10766cb218ac8c2","kind":"approval","rule":2,"approvers":["UBEN"]}','ff24a1d249ae0ea8f592efeedb3a0bc2a25ba107f71adc3010bebf4b5ee65043');
INSERT INTO "audit" VALUES('TSANDBOX',11,'{"workspace":"TSANDBOX","seq":11,"at":"2026-12-25T18:47:41.017+00:00","event":"run.pending","run":"da44fb02bbcdaebc"}','e64e4a0afb53d703b55b77418ef27466debe0d30f6782abeab4caa233925e3c3');
INSERT INTO "audit" VALUES('TSANDBOX',12,'{"workspace":"TSANDBOX","seq":12,"at":"2026-12-25T18:47:41.074+00:00","event":"run.started","run":"253f4feec1151077","agent":"support","by":"UANA","channel":"CSUPPORT"}','645c44255592164ba6624f0dfa79f9a5d721c0d32de453909f452aa29984df01');
INSERT INTO "audit" VALUES('TSANDBOX',13,'{"workspace":"TSANDBOX","seq":13,"at":"2026-12-25T18:47:41.085+00:00","event":"run.running","run":"253f4feec1151077"}','d1e00e27d4fc6baadd7b0e1865edd5052ee0c150f3c8d4a4a0687aa76849198b');
INSERT INTO "audit" VALUES('TSANDBOX',14,'{"workspace":"TSANDBOX","seq":14,"at":"2026-12-25T18:47:41.091+00:00","event":"call.ready","run":"253f4feec1151077","call":"002b54e134065e61","tool":"set_password","requester":"UANA","args":{"user":"zo\u00eb","password":"\u2022\u2022\u2022\u2022\u2022\u2022 (secret)"}}','ca9c11589b0b27a7401536c0f1bec70f672a5f09b21d5a883c85d08fe3a057c9');
INSERT INTO "audit" VALUES('TSANDBOX',15,'{"workspace":"TSANDBOX","seq":15,"at":"2026-12-25T18:47:41.109+00:00","event":"call.waiting","run":"253f4feec1151077","call":"002b54e134065e61","tool":"set_password"}','c2b1179211ae9b36c32467cabfbcfce40506ef64cfb71aa39b263f35da4bfd0f');
INSERT INTO "audit" VALUES('TSANDBOX',16,'{"workspace":"TSANDBOX","seq":16,"at":"2026-12-25T18:47:41.110+00:00","event":"request.open","run":"253f4feec1151077","request":"1c46d6992bf0dbb3","call":"002b54e134065e61","kind":"approval","preview":"Ends 2 sessions of zo\u00eb.","approvers":["UBEN"]}','5a6f9ef5f7d340986e9d03d5ec77269de7c0f7bc6efef6fb73473097be6026cb');
INSERT INTO "audit" VALUES('TSANDBOX',17,'{"workspace":"TSANDBOX","seq":17,"at":"2026-12-25T18:47:41.115+00:00","event":"run.pending","run":"253f4feec1151077"}','d47eb8399ba334dad75b557f0dac5744074eeded3cd6813a191f06eba73fd86b');
INSERT INTO "audit" VALUES('TSANDBOX',18,'{"workspace":"TSANDBOX","seq":18,"at":"2026-12-25T18:47:41.213+00:00","event":"run.started","run":"04b20e641fde068e","agent":"support","by":"UANA","channel":"CSUPPORT"}','96a8a1d2a8e04d990b0080c23968371ae3deef7954f86e269d2c9f01e1dbed6c');
INSERT INTO "audit" VALUES('TSANDBOX',19,'{"workspace":"TSANDBOX","seq":19,"at":"2026-12-25T18:47:41.223+00:00","event":"run.running","run":"04b20e641fde068e"}','0fc9db189d6d09458463a2e559ac35f535b820d25218fc18604df849a01a0e59');
INSERT INTO "audit" VALUES('TSANDBOX',20,'{"workspace":"TSANDBOX","seq":20,"at":"2026-12-25T18:47:41.237+00:00","event":"call.waiting","run":"04b20e641fde068e","call":"141d031f6d712cee","tool":"refund","requester":"UANA","args":{"order_id":"lamp","amount":80.0},"rule":2}','ba9c96820461bb52f4517f4bc72dda36ddaa05537a964abcf9b9b478de3e5848');
INSERT INTO "audit" VALUES('TSANDBOX',21,'{"workspace":"TSANDBOX","seq":21,"at":"2026-12-25T18:47:41.238+00:00","event":"request.open","run":"04b20e641fde068e","request":"4cd8185e12c39252","call":"141d031f6d712cee","kind":"approval","rule":2,"approvers":["UBEN"]}','a53c64a7e8f90376349c7b05079b1e1e0a599211be1d24b59b96a21ed3752ca4');
INSERT INTO "audit" VALUES('TSANDBOX',22,'{"workspace":"TSANDBOX","seq":22,"at":"2026-12-25T18:47:41.240+00:00","event":"run.pending","run":"04b20e641fde068e"}','2d5a1795e9d91fbf533bd127144495cfe1f224d3c42f68c36bbe65e2bb659453');
INSERT INTO "audit" VALUES('TSANDBOX',23,'{"workspace":"TSANDBOX","seq":23,"at":"2026-12-25T18:47:41.304+00:00","event":"run.started","run":"901c7362f9801989","agent":"support","by":"UANA","channel":"CSUPPORT"}','b23f73cf652521b99b85dddba366cee586e7d04157e8a07038acea28ad9165eb');
INSERT INTO "audit" VALUES('TSANDBOX',24,'{"workspace":"TSANDBOX","seq":24,"at":"2026-12-25T18:47:41.316+00:00","event":"run.running","run":"901c7362f9801989"}','a6a49a2a6627a70fea94cd7c57e876338e37eba949c6816b7a229f58049666c5');
INSERT INTO "audit" VALUES('TSANDBOX',25,'{"workspace":"TSANDBOX","seq":25,"at":"2026-12-25T18:47:41.341+00:00","event":"call.waiting","run":"901c7362f9801989","call":"7b03ff1a674b3c40","tool":"ship","requester":"UANA","args":{"order_id":"1042","carrier":"post"}}','3938770d9b6905e20597a210ffa5e12dec5cf49db6c94501dff539b19f267c95');
INSERT INTO "audit" VALUES('TSANDBOX',26,'{"workspace":"TSANDBOX","seq":26,"at":"2026-12-25T18:47:41.342+00:00","event":"request.open","run":"901c7362f9801989","request":"7d7f2dbaf1c9d0cc","call":"7b03ff1a674b3c40","kind":"approval","approvers":["UBEN"]}','701fa94d231f584286c8206e1c845beb96b2b9c0f116cc9b70c1b290fcb9d5d4');
INSERT INTO "audit" VALUES('TSANDBOX',27,'{"workspace":"TSANDBOX","seq":27,"at":"2026-12-25T18:47:41.348+00:00","event":"run.pending","run":"901c7362f9801989"}','d66b030fe2c9da002c7b9fea1d67893caf74700ec611eb9d6f5a853972721abc');
INSERT INTO "audit" VALUES('TSANDBOX',28,'{"workspace":"TSANDBOX","seq":28,"at":"2026-12-25T18:47:41.442+00:00","event":"run.started","run":"6cacb552fa0189a2","agent":"support","by":"UANA","channel":"CSUPPORT"}','79d20124e791b27491a9363646587c6c773e294f4eb1e6674184d80a7149d416');
INSERT INTO "audit" VALUES('TSANDBOX',29,'{"workspace":"TSANDBOX","seq":29,"at":"2026-12-25T18:47:41.457+00:00","event":"run.running","run":"6cacb552fa0189a2"}','148c2d99f9f6a7fc41f7c10f8419628493a1ff4e8d1c0e11979a40888c3f8f18');
INSERT INTO "audit" VALUES('TSANDBOX',30,'{"workspace":"TSANDBOX","seq":30,"at":"2026-12-25T18:47:41.463+00:00","event":"call.ready","run":"6cacb552fa0189a2","call":"a1b255fbfb166a00","tool":"change_address","requester":"UANA","args":{"order_id":"1043"},"rule":4}','e20342b1f0644bc1f392939bd16a7b17959cbd5c8bd5aab2d5c909293dd574ec');
INSERT INTO "audit" VALUES('TSANDBOX',31,'{"workspace":"TSANDBOX","seq":31,"at":"2026-12-25T18:47:41.489+00:00","event":"call.executing","run":"6cacb552fa0189a2","call":"a1b255fbfb166a00","tool":"change_address"}','aa50b6efad2298f6a8706f2571de0f9e71c323d5e30f76a709fd75a28e047827');
INSERT INTO "audit" VALUES('TSANDBOX',32,'{"workspace":"TSANDBOX","seq":32,"at":"2026-12-25T18:47:41.500+00:00","event":"call.waiting","run":"6cacb552fa0189a2","call":"a1b255fbfb166a00","tool":"change_address"}','70b3650dd41f8762e211f0fdec3b6b17229e0636d94fddd2c05bfc9ca790c81b');
INSERT INTO "audit" VALUES('TSANDBOX',33,'{"workspace":"TSANDBOX","seq":33,"at":"2026-12-25T18:47:41.501+00:00","event":"request.open","run":"6cacb552fa0189a2","request":"93d027e9fc3c6702","call":"a1b255fbfb166a00","kind":"input","rule":4,"approvers":["requester"]}','6886e37c9dc7460c69e8c74aca1bfe14d2683dce3e514dd65f0dff4bf142cca1');
INSERT INTO "audit" VALUES('TSANDBOX',34,'{"workspace":"TSANDBOX","seq":34,"at":"2026-12-25T18:47:41.502+00:00","event":"run.pending","run":"6cacb552fa0189a2"}','ebe720b33ce5060e285b1f9741e4e737302cf5a02eb9be6f5fea354cbff344ea');
INSERT INTO "audit" VALUES('TSANDBOX',35,'{"workspace":"TSANDBOX","seq":35,"at":"2026-12-25T18:47:41.569+00:00","event":"run.started","run":"e56097b9dae3aa9f","agent":"support","by":"UANA","channel":"CSUPPORT"}','4a852a7d52ebc6f4cb07a00346cd9c086a7cfd37b4b3af0fa88dde6686aff903');
INSERT INTO "audit" VALUES('TSANDBOX',36,'{"workspace":"TSANDBOX","seq":36,"at":"2026-12-25T18:47:41.607+00:00","event":"run.running","run":"e56097b9dae3aa9f"}','75c9d65edb77bd04bb66f777843a3a16432e58a9492b3381e0562befe909a70f');
INSERT INTO "audit" VALUES('TSANDBOX',37,'{"workspace":"TSANDBOX","seq":37,"at":"2026-12-25T18:47:41.613+00:00","event":"call.ready","run":"e56097b9dae3aa9f","call":"2a112f325b039471","tool":"task","requester":"UANA","args":{"agent":"billing","prompt":"refund the chair"}}','c92fccc00d2f5f303880918347082949cb5a499b5430dec854223e2b3257fff9');
INSERT INTO "audit" VALUES('TSANDBOX',38,'{"workspace":"TSANDBOX","seq":38,"at":"2026-12-25T18:47:41.645+00:00","event":"run.started","run":"9c0bb682843a381d","agent":"billing","by":"UANA","top":"e56097b9dae3aa9f"}','2ea1de14805de67008091f0a82fa7e6d6adf526a9c9cee406796ca2ad231e35e');
INSERT INTO "audit" VALUES('TSANDBOX',39,'{"workspace":"TSANDBOX","seq":39,"at":"2026-12-25T18:47:41.647+00:00","event":"call.waiting","run":"e56097b9dae3aa9f","call":"2a112f325b039471","tool":"task"}','2a9310539330ca61025b1e62f7f718b1cf429c79ef0ab840775ecbb0744cb10a');
INSERT INTO "audit" VALUES('TSANDBOX',40,'{"workspace":"TSANDBOX","seq":40,"at":"2026-12-25T18:47:41.677+00:00","event":"run.running","run":"9c0bb682843a381d"}','29a0365c3036434b55273f71acac30c1898dd8b8a0bc9b810a886f0cd98b6676');
INSERT INTO "audit" VALUES('TSANDBOX',41,'{"workspace":"TSANDBOX","seq":41,"at":"2026-12-25T18:47:41.685+00:00","event":"call.waiting","run":"e56097b9dae3aa9f","call":"b44d9fc56dbabc46","tool":"refund","path":["support","billing"],"requester":"UANA","args":{"order_id":"chair","amount":70.0},"rule":2}','586b0e47b05f4bfb1ff0936c2f0eae090977627b4a68d3da65ace2dc397b7941');
INSERT INTO "audit" VALUES('TSANDBOX',42,'{"workspace":"TSANDBOX","seq":42,"at":"2026-12-25T18:47:41.688+00:00","event":"request.open","run":"e56097b9dae3aa9f","request":"fac5182ecbd9f92a","call":"b44d9fc56dbabc46","kind":"approval","rule":2,"approvers":["UBEN"]}','2810aa96ec3c530c05bd99748426e8b4e0bf8baac38d4b03a91521c4696f03f5');
INSERT INTO "audit" VALUES('TSANDBOX',43,'{"workspace":"TSANDBOX","seq":43,"at":"2026-12-25T18:47:41.691+00:00","event":"run.pending","run":"9c0bb682843a381d"}','39b67949b4be90375ae149c65437c311a936e90646cae56e94fdc6ccb8776584');
INSERT INTO "audit" VALUES('TSANDBOX',44,'{"workspace":"TSANDBOX","seq":44,"at":"2026-12-25T18:47:41.691+00:00","event":"run.pending","run":"e56097b9dae3aa9f"}','f35451d8a961715da3bf1958e952cb7a34294f8053e522f1aa0d0154d01d20c1');
INSERT INTO "audit" VALUES('TSANDBOX',45,'{"workspace":"TSANDBOX","seq":45,"at":"2026-12-25T18:47:41.753+00:00","event":"run.started","run":"99614e4a7befc348","agent":"support","by":"UANA","channel":"CSUPPORT"}','6a80b136b47f03a0c54482224770e76273ea309857bbff4bdc1f54bf177392e9');
INSERT INTO "audit" VALUES('TSANDBOX',46,'{"workspace":"TSANDBOX","seq":46,"at":"2026-12-25T18:47:41.789+00:00","event":"run.running","run":"99614e4a7befc348"}','275e050bda540fdbfd30c73c187d49e93fefb8e4147668bc470c3965dcb9fcbb');
INSERT INTO "audit" VALUES('TSANDBOX',47,'{"workspace":"TSANDBOX","seq":47,"at":"2026-12-25T18:47:41.804+00:00","event":"call.waiting","run":"99614e4a7befc348","call":"d2077af866b3a0aa","tool":"refund","requester":"UANA","args":{"order_id":"rug","amount":30.0},"rule":2}','0dda5eac1762cf2f08f71a118e0c98282f581fb45acc0a41b0dd50a0a7870992');
INSERT INTO "audit" VALUES('TSANDBOX',48,'{"workspace":"TSANDBOX","seq":48,"at":"2026-12-25T18:47:41.807+00:00","event":"request.open","run":"99614e4a7befc348","request":"0f56831930161dd2","call":"d2077af866b3a0aa","kind":"approval","rule":2,"approvers":["UBEN"]}','b638c616f438c75ba7ce03e859e3c233b327fc7d56316704ba71be1787167255');
INSERT INTO "audit" VALUES('TSANDBOX',49,'{"workspace":"TSANDBOX","seq":49,"at":"2026-12-25T18:47:41.809+00:00","event":"run.pending","run":"99614e4a7befc348"}','b1e28804c8ccd589281c71ca3a732a27fe75e4cb3d312866b7900e3a6dd2a684');
INSERT INTO "audit" VALUES('TSANDBOX',50,'{"workspace":"TSANDBOX","seq":50,"at":"2026-12-25T18:47:41.897+00:00","event":"run.started","run":"522edf14709f1950","agent":"support","by":"UANA","channel":"CSUPPORT"}','5917ff31363338af2f4498f695f0b19d9d815351b9efaac4b1fb24b7001657fc');
INSERT INTO "audit" VALUES('TSANDBOX',51,'{"workspace":"TSANDBOX","seq":51,"at":"2026-12-25T18:47:41.919+00:00","event":"run.running","run":"522edf14709f1950"}','cdf8e1db1c7788b80562caf40ce40b7aee6039482f8bf542591199fe2b121363');
INSERT INTO "audit" VALUES('TSANDBOX',52,'{"workspace":"TSANDBOX","seq":52,"at":"2026-12-25T18:47:41.931+00:00","event":"call.waiting","run":"522edf14709f1950","call":"33684154ca46a208","tool":"refund","requester":"UANA","args":{"order_id":"bed","amount":90.0},"rule":2}','2ab1a9acf5a6a867c229c6f3584ce5203cc7edfdb15031de51018efef3550c8b');
INSERT INTO "audit" VALUES('TSANDBOX',53,'{"workspace":"TSANDBOX","seq":53,"at":"2026-12-25T18:47:41.932+00:00","event":"request.open","run":"522edf14709f1950","request":"89ba746cddd7fc71","call":"33684154ca46a208","kind":"approval","rule":2,"approvers":["UBEN"]}','45669b2526057a840765dd5b95427a3e77ca2dabde90c96b46539e3ed50220a9');
INSERT INTO "audit" VALUES('TSANDBOX',54,'{"workspace":"TSANDBOX","seq":54,"at":"2026-12-25T18:47:41.934+00:00","event":"run.pending","run":"522edf14709f1950"}','add4642e7b25c5a5aa5ad855f07bc645cbfca10ddbe302230b9974db4eef9964');
INSERT INTO "audit" VALUES('TSANDBOX',55,'{"workspace":"TSANDBOX","seq":55,"at":"2026-12-25T18:47:41.967+00:00","event":"run.started","run":"cba9581de2ad775c","agent":"support","by":"UANA","channel":"CSUPPORT"}','5ce816e0fbff327476f1448d83963a61b606a829f5fcc0c00f336638ab1f146e');
INSERT INTO "audit" VALUES('TSANDBOX',56,'{"workspace":"TSANDBOX","seq":56,"at":"2026-12-25T18:47:41.975+00:00","event":"run.running","run":"cba9581de2ad775c"}','cb9143e3865b2899173f3fe8e1926f6956ba10702418f001148e676ff22aef9c');
INSERT INTO "audit" VALUES('TSANDBOX',57,'{"workspace":"TSANDBOX","seq":57,"at":"2026-12-25T18:47:41.987+00:00","event":"call.waiting","run":"cba9581de2ad775c","call":"ff9b33e5bd197f8b","tool":"refund","requester":"UANA","args":{"order_id":"vase","amount":40.0},"rule":2}','0dfcf9a102306c9de7d3bb04a973989547421ed238122dbed2041f69750ce213');
INSERT INTO "audit" VALUES('TSANDBOX',58,'{"workspace":"TSANDBOX","seq":58,"at":"2026-12-25T18:47:41.987+00:00","event":"request.open","run":"cba9581de2ad775c","request":"3158d3338d585aca","call":"ff9b33e5bd197f8b","kind":"approval","rule":2,"approvers":["UBEN"]}','ab969ad67cdc4e63ad73b80e604b1ebd1ad066cc1157125559170c648ed27e03');
INSERT INTO "audit" VALUES('TSANDBOX',59,'{"workspace":"TSANDBOX","seq":59,"at":"2026-12-25T18:47:41.989+00:00","event":"run.pending","run":"cba9581de2ad775c"}','f934afe370dac4f9b7174d6e1ed579c84371ea0f85cbe0a6aff229c0f7d4b6eb');
INSERT INTO "audit" VALUES('TSANDBOX',60,'{"workspace":"TSANDBOX","seq":60,"at":"2026-12-25T18:47:42.028+00:00","event":"run.started","run":"4079a892929b039b","agent":"support","by":"UANA","channel":"CSUPPORT"}','23d4ccb9b054a166db348ff481ffd8ab493211e58758ff7fe255a1346f5c464b');
INSERT INTO "audit" VALUES('TSANDBOX',61,'{"workspace":"TSANDBOX","seq":61,"at":"2026-12-25T18:47:42.056+00:00","event":"run.running","run":"4079a892929b039b"}','c1c2b5cc284df2c6aaa1bb358c68b18276d013321b6f51bf584d61a47ffad3ac');
INSERT INTO "audit" VALUES('TSANDBOX',62,'{"workspace":"TSANDBOX","seq":62,"at":"2026-12-25T18:47:42.078+00:00","event":"call.waiting","run":"4079a892929b039b","call":"1a6dc6f0e1ebf60e","tool":"refund","requester":"UANA","args":{"order_id":"piano","amount":900.0},"rule":1}','8234b5454aabc9017e28a792afccdb6612850902a7e3a61b6269882ad387b203');
INSERT INTO "audit" VALUES('TSANDBOX',63,'{"workspace":"TSANDBOX","seq":63,"at":"2026-12-25T18:47:42.079+00:00","event":"request.open","run":"4079a892929b039b","request":"df6d6d23eaedb417","call":"1a6dc6f0e1ebf60e","kind":"approval","rule":1,"approvers":["@finance"],"quorum":2}','b2fa29da295dc942108a25e7c7ad605e59c2e764e10ec22c52e23c9004006100');
INSERT INTO "audit" VALUES('TSANDBOX',64,'{"workspace":"TSANDBOX","seq":64,"at":"2026-12-25T18:47:42.082+00:00","event":"run.pending","run":"4079a892929b039b"}','0ced7d216de18125cfd315e5d9fdee711a99debcab15b74334d4aa5917b3dbcf');
INSERT INTO "audit" VALUES('TSANDBOX',65,'{"workspace":"TSANDBOX","seq":65,"at":"2026-12-25T18:47:42.204+00:00","event":"request.vote","run":"4079a892929b039b","request":"df6d6d23eaedb417","by":"UBEN"}','55068a28cb230fd171e0120b04f12808c36b2de91303b6995723c464136d520b');
INSERT INTO "audit" VALUES('TSANDBOX',66,'{"workspace":"TSANDBOX","seq":66,"at":"2026-12-25T18:47:42.250+00:00","event":"run.started","run":"bfc7affc9344efce","agent":"support","by":"UANA","channel":"CSUPPORT"}','7a2a2e52b09fb67d00906ed30a5c670b6fd169957b093b06f9b2ccb91bf870cb');
INSERT INTO "audit" VALUES('TSANDBOX',67,'{"workspace":"TSANDBOX","seq":67,"at":"2026-12-25T18:47:42.266+00:00","event":"run.running","run":"bfc7affc9344efce"}','9607c21ebb58fb31bd8efc3193f8959b4542dfb00c6509dfe7e00899c249466e');
INSERT INTO "audit" VALUES('TSANDBOX',68,'{"workspace":"TSANDBOX","seq":68,"at":"2026-12-25T18:47:42.284+00:00","event":"call.ready","run":"bfc7affc9344efce","call":"7245fc0834568d6b","tool":"restart","requester":"UANA","args":{"service":"web","pod":"one"},"rule":3}','dadd205f3fb6bb57eaedc2eddd239f69f5516f23c3755e21e5d943c1ebddac63');
INSERT INTO "audit" VALUES('TSANDBOX',69,'{"workspace":"TSANDBOX","seq":69,"at":"2026-12-25T18:47:42.316+00:00","event":"call.waiting","run":"bfc7affc9344efce","call":"7245fc0834568d6b","tool":"restart"}','d0c802faeb7c42fe216e77980c7d6c4f95e551a1618d2437306b6fcf6c5c6d97');
INSERT INTO "audit" VALUES('TSANDBOX',70,'{"workspace":"TSANDBOX","seq":70,"at":"2026-12-25T18:47:42.317+00:00","event":"request.open","run":"bfc7affc9344efce","request":"d8e4a4e25b622f78","call":"7245fc0834568d6b","kind":"approval","rule":3,"approvers":["UBEN"]}','d075a34d19461f3b558c53d91974bfe5a0d931bd88cb921904c2c4724be1f717');
INSERT INTO "audit" VALUES('TSANDBOX',71,'{"workspace":"TSANDBOX","seq":71,"at":"2026-12-25T18:47:42.320+00:00","event":"run.pending","run":"bfc7affc9344efce"}','e36ef8cdaacdd71098885211cd2043044c55836789293034e913810f49e1d274');
INSERT INTO "audit" VALUES('TSANDBOX',72,'{"workspace":"TSANDBOX","seq":72,"at":"2026-12-25T18:47:42.468+00:00","event":"request.vote","run":"bfc7affc9344efce","request":"d8e4a4e25b622f78","by":"UBEN","for_grant":true}','4a461cff5c5fb80975ff39737487b701ce608b48d505de3fa0e445e3a7ed78ec');
INSERT INTO "audit" VALUES('TSANDBOX',73,'{"workspace":"TSANDBOX","seq":73,"at":"2026-12-25T18:47:42.469+00:00","event":"request.answered","run":"bfc7affc9344efce","request":"d8e4a4e25b622f78","by":"UBEN","data":{"output":"approved"}}','2e46ac48bb822ce22e29a9c5dd06699d6a9c2fe89b564602b2e98b361371f14e');
INSERT INTO "audit" VALUES('TSANDBOX',74,'{"workspace":"TSANDBOX","seq":74,"at":"2026-12-25T18:47:42.471+00:00","event":"call.ready","run":"bfc7affc9344efce","call":"7245fc0834568d6b","tool":"restart"}','48819c8002298deebae10c9edd84bdf54cb905bfb2cc54a68b750b226c3bd386');
INSERT INTO "audit" VALUES('TSANDBOX',75,'{"workspace":"TSANDBOX","seq":75,"at":"2026-12-25T18:47:42.474+00:00","event":"grant.made","grant":"1bec2c39dff49f0f","tool":"restart","until":"2026-12-25T19:47:42.472328Z","run":"bfc7affc9344efce","request":"d8e4a4e25b622f78","rule":3,"same":{"service":"web"},"requester":"UANA","approvers":["UBEN"],"uses":3}','792cfe32e993c6fd66441f0920c96e09e8184b60ed206264793cfb7dd4d7c879');
INSERT INTO "audit" VALUES('TSANDBOX',76,'{"workspace":"TSANDBOX","seq":76,"at":"2026-12-25T18:47:42.475+00:00","event":"run.running","run":"bfc7affc9344efce"}','b63594133396332748a92a3b77168c2c404063afb10412176496ec75f5030df8');
INSERT INTO "audit" VALUES('TSANDBOX',77,'{"workspace":"TSANDBOX","seq":77,"at":"2026-12-25T18:47:42.491+00:00","event":"call.executing","run":"bfc7affc9344efce","call":"7245fc0834568d6b","tool":"restart"}','ab88bf6f512d974e8f2f9948a8b626f261d4f853f4232747057b05e6d5c011bf');
INSERT INTO "audit" VALUES('TSANDBOX',78,'{"workspace":"TSANDBOX","seq":78,"at":"2026-12-25T18:47:42.509+00:00","event":"call.done","run":"bfc7affc9344efce","call":"7245fc0834568d6b","tool":"restart","outcome":"succeeded"}','1a3c14a417fdde330dfa2ecabaf5241012a0e2f2f20144927b511973e31ca878');
INSERT INTO "audit" VALUES('TSANDBOX',79,'{"workspace":"TSANDBOX","seq":79,"at":"2026-12-25T18:47:42.514+00:00","event":"run.queued","run":"bfc7affc9344efce"}','3a2e0d64ef2b1659ff5779b126f0a5ec470472dd44db2c3a602bae5786484f48');
INSERT INTO "audit" VALUES('TSANDBOX',80,'{"workspace":"TSANDBOX","seq":80,"at":"2026-12-25T18:47:42.545+00:00","event":"run.running","run":"bfc7affc9344efce"}','dbfd6f30295a315a23309dd94914864c87f35fb96061950f2af6b95bfa226760');
INSERT INTO "audit" VALUES('TSANDBOX',81,'{"workspace":"TSANDBOX","seq":81,"at":"2026-12-25T18:47:42.555+00:00","event":"run.done","run":"bfc7affc9344efce"}','a748cca16543c69160b69dd04b1e70efb3b298484c0402b1c511f17cc4696348');
INSERT INTO "audit" VALUES('TSANDBOX',82,'{"workspace":"TSANDBOX","seq":82,"at":"2026-12-25T18:47:42.714+00:00","event":"run.started","run":"b123631ad5494cb2","agent":"support","by":"UANA","channel":"CSUPPORT"}','f8f41e91ce0c997d20e61984a47fce19e3c30a99477548288db7f3af2713f8bd');
INSERT INTO "audit" VALUES('TSANDBOX',83,'{"workspace":"TSANDBOX","seq":83,"at":"2026-12-25T18:47:42.725+00:00","event":"run.running","run":"b123631ad5494cb2"}','f6fbab04d08c0f8b96d7e29a475cfc97139e3e3bf233ab0073a95b8af7f44622');
INSERT INTO "audit" VALUES('TSANDBOX',84,'{"workspace":"TSANDBOX","seq":84,"at":"2026-12-25T18:47:42.734+00:00","event":"call.ready","run":"b123631ad5494cb2","call":"088027f1ff6d3eb8","tool":"get_order","requester":"UANA","args":{"order_id":"1044"}}','1554310edef5f0caff1eb3c3c933972a0d2af7c3ed2e28fe047ff5f299c3d945');
INSERT INTO "audit" VALUES('TSANDBOX',85,'{"workspace":"TSANDBOX","seq":85,"at":"2026-12-25T18:47:42.750+00:00","event":"call.executing","run":"b123631ad5494cb2","call":"088027f1ff6d3eb8","tool":"get_order"}','3216f284bfe536228f9fe1d5790f54facc8e06b744791dc6841bc5e9b6c12339');
INSERT INTO "audit" VALUES('TSANDBOX',86,'{"workspace":"TSANDBOX","seq":86,"at":"2026-12-25T18:47:42.754+00:00","event":"call.done","run":"b123631ad5494cb2","call":"088027f1ff6d3eb8","tool":"get_order","outcome":"succeeded"}','4dda6d48863d54531651c7e3fdae85775d6a617bd2567b228a81f2b4c392b709');
INSERT INTO "audit" VALUES('TSANDBOX',87,'{"workspace":"TSANDBOX","seq":87,"at":"2026-12-25T18:47:42.754+00:00","event":"run.queued","run":"b123631ad5494cb2"}','1e6b7fc3ee733c0c0f934c5c8daa6b0838195fd939ef6e35c28c11c8abf7ac26');
INSERT INTO "audit" VALUES('TSANDBOX',88,'{"workspace":"TSANDBOX","seq":88,"at":"2026-12-25T18:47:42.763+00:00","event":"run.running","run":"b123631ad5494cb2"}','1bdcf07f74ecd09d4a333c50ba2d50b20c6ef6531a15ab90536d7eabf49ecc10');
INSERT INTO "audit" VALUES('TSANDBOX',89,'{"workspace":"TSANDBOX","seq":89,"at":"2026-12-25T18:47:42.769+00:00","event":"run.done","run":"b123631ad5494cb2"}','2e5b7da7276636999cdb2065d72ac76bcb687109ba157e4a108d99d64c8c4113');
INSERT INTO "audit" VALUES('TSANDBOX',90,'{"workspace":"TSANDBOX","seq":90,"at":"2026-12-25T18:47:42.902+00:00","event":"run.started","run":"319c3e597e2e0c6a","agent":"support","by":"UANA","channel":"CSUPPORT"}','2f7e2b396252cff232a51fa1f31cae2e57af5a17939d2c5fb70c07cd30d6fd80');
INSERT INTO "audit" VALUES('TSANDBOX',91,'{"workspace":"TSANDBOX","seq":91,"at":"2026-12-25T18:47:42.912+00:00","event":"run.running","run":"319c3e597e2e0c6a"}','044c8b196323c3926ad648d556fae0559579914fb92d927ff5d190282bdcedae');
INSERT INTO "audit" VALUES('TSANDBOX',92,'{"workspace":"TSANDBOX","seq":92,"at":"2026-12-25T18:47:42.917+00:00","event":"call.waiting","run":"319c3e597e2e0c6a","call":"7d975a567c2b136c","tool":"refund","requester":"UANA","args":{"order_id":"kettle","amount":20.0},"rule":2}','84be9f270073d9cf04f4dbf651eae1b55daf4617daf74ccc39aca74ab90a1102');
INSERT INTO "audit" VALUES('TSANDBOX',93,'{"workspace":"TSANDBOX","seq":93,"at":"2026-12-25T18:47:42.918+00:00","event":"request.open","run":"319c3e597e2e0c6a","request":"122d51429082d3de","call":"7d975a567c2b136c","kind":"approval","rule":2,"approvers":["UBEN"]}','e61c41f704fb7c2e9cca1da8844509c0ab712ed06c788048c0414966766e0dd1');
INSERT INTO "audit" VALUES('TSANDBOX',94,'{"workspace":"TSANDBOX","seq":94,"at":"2026-12-25T18:47:42.920+00:00","event":"run.pending","run":"319c3e597e2e0c6a"}','074ebfa231598ee878b7ec4f599ba4f818c465d2e58a1167b16e3c760fea6a52');
INSERT INTO "audit" VALUES('TSANDBOX',95,'{"workspace":"TSANDBOX","seq":95,"at":"2026-12-25T18:47:42.997+00:00","event":"run.started","run":"c3cfd34443ba5621","agent":"support","by":"UANA","channel":"CSUPPORT"}','1328104ff61e6c61283d64991ebec8c582a92ebe94d2fb5b4e5845a3e67e1993');
INSERT INTO "audit" VALUES('TSANDBOX',96,'{"workspace":"TSANDBOX","seq":96,"at":"2026-12-25T18:47:43.036+00:00","event":"run.running","run":"c3cfd34443ba5621"}','98dddecfa3c8b0a6e05428406c035ace21a750b316e4c7faba59fc44b55df720');
INSERT INTO "audit" VALUES('TSANDBOX',97,'{"workspace":"TSANDBOX","seq":97,"at":"2026-12-25T18:47:43.071+00:00","event":"call.waiting","run":"c3cfd34443ba5621","call":"b885a3939492ef8b","tool":"refund","requester":"UANA","args":{"order_id":"sofa","amount":700.0},"rule":1}','14a031d965e116f30c27b1bc9151fede2cc13b9acb50e6f2b20ab0a1a5bf771a');
INSERT INTO "audit" VALUES('TSANDBOX',98,'{"workspace":"TSANDBOX","seq":98,"at":"2026-12-25T18:47:43.071+00:00","event":"request.open","run":"c3cfd34443ba5621","request":"0b75de7f55492311","call":"b885a3939492ef8b","kind":"approval","rule":1,"approvers":["@finance"],"quorum":2}','cd8352d5706b0336be4455310d03fca80e5948bcf385640274ed52bccac4ac73');
INSERT INTO "audit" VALUES('TSANDBOX',99,'{"workspace":"TSANDBOX","seq":99,"at":"2026-12-25T18:47:43.077+00:00","event":"run.pending","run":"c3cfd34443ba5621"}','d7b8801d5240fbcbadd20942c09549601dcd309a1f3887e2c933d2bc399e7717');
INSERT INTO "audit" VALUES('TSANDBOX',100,'{"workspace":"TSANDBOX","seq":100,"at":"2026-12-25T18:47:43.248+00:00","event":"request.vote","run":"319c3e597e2e0c6a","request":"122d51429082d3de","by":"UBEN"}','fde068c5f2cbf8f268928cc0dd3b10f4ccc6cb58a3dacef6dd57302af69ba691');
INSERT INTO "audit" VALUES('TSANDBOX',101,'{"workspace":"TSANDBOX","seq":101,"at":"2026-12-25T18:47:43.248+00:00","event":"request.answered","run":"319c3e597e2e0c6a","request":"122d51429082d3de","by":"UBEN","data":{"output":"approved"}}','abe723661e2ff4cfadf68c657e3ea2ee963b6a960f64aea4acd415e5c5878f14');
INSERT INTO "audit" VALUES('TSANDBOX',102,'{"workspace":"TSANDBOX","seq":102,"at":"2026-12-25T18:47:43.249+00:00","event":"call.ready","run":"319c3e597e2e0c6a","call":"7d975a567c2b136c","tool":"refund"}','a3da7ed5f74b5607b9bff80c4a842b4b6506c44fdf9a3bc7a6252bbd1bc6e286');
INSERT INTO "audit" VALUES('TSANDBOX',103,'{"workspace":"TSANDBOX","seq":103,"at":"2026-12-25T18:47:43.253+00:00","event":"run.running","run":"319c3e597e2e0c6a"}','fa6300baaed01f4fda97a1f4c17a5b63281732c8da8dd86fc2f732acf13b049d');
INSERT INTO "audit" VALUES('TSANDBOX',104,'{"workspace":"TSANDBOX","seq":104,"at":"2026-12-25T18:47:43.273+00:00","event":"call.executing","run":"319c3e597e2e0c6a","call":"7d975a567c2b136c","tool":"refund"}','8b26f9a172e1d077816fbada9ec2b7226f2df3eb3d475ceedf208dd1d43208ba');
INSERT INTO "audit" VALUES('TSANDBOX',105,'{"workspace":"TSANDBOX","seq":105,"at":"2026-12-25T18:47:43.341+00:00","event":"request.vote","run":"c3cfd34443ba5621","request":"0b75de7f55492311","by":"UBEN"}','b4913c46b718ad4dcb22359b7b94bb0d547dc565a577eee50563f29c1de1bb6c');
INSERT INTO "audit" VALUES('TSANDBOX',106,'{"workspace":"TSANDBOX","seq":106,"at":"2026-12-25T18:47:43.368+00:00","event":"call.done","run":"319c3e597e2e0c6a","call":"7d975a567c2b136c","tool":"refund","outcome":"succeeded"}','130e6cb79280bc5371f02f211a09dc903fb816dc9f74977faee476b2df0ad975');
INSERT INTO "audit" VALUES('TSANDBOX',107,'{"workspace":"TSANDBOX","seq":107,"at":"2026-12-25T18:47:43.369+00:00","event":"run.queued","run":"319c3e597e2e0c6a"}','3a19a0ed9f09cce999bd00492b8a85e49386d0273c4d65a039966025bf6d3d95');
INSERT INTO "audit" VALUES('TSANDBOX',108,'{"workspace":"TSANDBOX","seq":108,"at":"2026-12-25T18:47:43.388+00:00","event":"request.refused","run":"c3cfd34443ba5621","request":"0b75de7f55492311","by":"UDEE","why":"not_allowed"}','a167f7b3b0242831684ed2611ded27383614212b99aa08a393b192d77dbec32d');
INSERT INTO "audit" VALUES('TSANDBOX',109,'{"workspace":"TSANDBOX","seq":109,"at":"2026-12-25T18:47:43.417+00:00","event":"run.started","run":"aacb78fd389dc110","agent":"support","by":"UANA","channel":"CSUPPORT"}','abd12a60ab254770daf4982250c1aa0a2d772c6f2ac5d27ed63da945eb285225');
INSERT INTO "audit" VALUES('TSANDBOX',110,'{"workspace":"TSANDBOX","seq":110,"at":"2026-12-25T18:47:43.424+00:00","event":"run.running","run":"319c3e597e2e0c6a"}','60f1fe0dde2a98f30eae2b6a1e9bb6bce89b6db8fce85c445493f65eaebf0f77');
INSERT INTO "audit" VALUES('TSANDBOX',111,'{"workspace":"TSANDBOX","seq":111,"at":"2026-12-25T18:47:43.472+00:00","event":"run.done","run":"319c3e597e2e0c6a"}','ede15160e73fcba0485220eff378132d0c2e65e45d9605079abb3ef9ca042e19');
INSERT INTO "audit" VALUES('TSANDBOX',112,'{"workspace":"TSANDBOX","seq":112,"at":"2026-12-25T18:47:43.504+00:00","event":"run.running","run":"aacb78fd389dc110"}','243d9125176bd7c4d0834af2f24e647017fa47a36ab88c40cb5c504c28ec2e86');
INSERT INTO "audit" VALUES('TSANDBOX',113,'{"workspace":"TSANDBOX","seq":113,"at":"2026-12-25T18:47:43.551+00:00","event":"call.waiting","run":"aacb78fd389dc110","call":"b5d95a54a7ecb145","tool":"refund","requester":"UANA","args":{"order_id":"clock","amount":60.0},"rule":2}','362fcf72172ba642505da955db161ac14b416e1df5995cb3c5bf517368003143');
INSERT INTO "audit" VALUES('TSANDBOX',114,'{"workspace":"TSANDBOX","seq":114,"at":"2026-12-25T18:47:43.552+00:00","event":"request.open","run":"aacb78fd389dc110","request":"f937d386b01b5eee","call":"b5d95a54a7ecb145","kind":"approval","rule":2,"approvers":["UBEN"]}','0d8016b3700b2a03036a2d61fd5f7f454024cb0eb728228a111795f25a03c4ae');
INSERT INTO "audit" VALUES('TSANDBOX',115,'{"workspace":"TSANDBOX","seq":115,"at":"2026-12-25T18:47:43.559+00:00","event":"run.pending","run":"aacb78fd389dc110"}','9e518a13fd34c478b6a41035720b09aabcf3906794ecc222edeb5d111a639549');
INSERT INTO "audit" VALUES('library',1,'{"workspace":"library","seq":1,"at":"2026-12-25T18:47:43.686+00:00","event":"run.started","run":"1531ba6c13710383","agent":"archivist","by":"code"}','6e9dd79ad47ba4451fcb47831622d54827660f970f302e470b029d704f45a6de');
INSERT INTO "audit" VALUES('library',2,'{"workspace":"library","seq":2,"at":"2026-12-25T18:47:43.687+00:00","event":"run.running","run":"1531ba6c13710383"}','bdda708f17254a9d1e91cbe39908b31844e1c13eff338d7042d16093ef6d4b7c');
INSERT INTO "audit" VALUES('library',3,'{"workspace":"library","seq":3,"at":"2026-12-25T18:47:43.695+00:00","event":"call.waiting","run":"1531ba6c13710383","call":"65c6b3891799f0df","tool":"archive","args":{"year":2020},"rule":1}','387ca367dea376abfc752120ad53e7d70713e30eed739b3286d39aa611f3ceac');
INSERT INTO "audit" VALUES('library',4,'{"workspace":"library","seq":4,"at":"2026-12-25T18:47:43.696+00:00","event":"request.open","run":"1531ba6c13710383","request":"67118a313ddac6ad","call":"65c6b3891799f0df","kind":"approval","rule":1,"approvers":["requester"]}','1c859bf03e07582eee2e6b6f0c86f4ea12d8f71f65ec8d4087cb38c6ca7a0a81');
INSERT INTO "audit" VALUES('library',5,'{"workspace":"library","seq":5,"at":"2026-12-25T18:47:43.696+00:00","event":"run.pending","run":"1531ba6c13710383"}','890ec06824f14d29bf3526387f8ae74ab9b9adb623762c15e571ce42a0346270');
CREATE TABLE calls (
	id TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	made_by TEXT NOT NULL, 
	path TEXT, 
	child TEXT, 
	message INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	model_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	args TEXT, 
	masked TEXT, 
	terms TEXT, 
	state TEXT NOT NULL, 
	epoch INTEGER NOT NULL, 
	worker TEXT, 
	approved TEXT, 
	approvers TEXT NOT NULL, 
	remark TEXT, 
	asked TEXT, 
	answer TEXT, 
	kept TEXT, 
	late TEXT, 
	preview TEXT, 
	edits TEXT, 
	declined BOOLEAN NOT NULL, 
	outcome TEXT, 
	output TEXT, 
	CONSTRAINT calls_pk PRIMARY KEY (id), 
	CONSTRAINT calls_done_has_a_result CHECK ((state = 'done') = (outcome IS NOT NULL)), 
	CONSTRAINT calls_outcome CHECK (outcome IN ('succeeded', 'failed', 'refused', 'unknown')), 
	CONSTRAINT calls_state CHECK (state IN ('ready', 'executing', 'waiting', 'done')), 
	CONSTRAINT calls_runs_fk FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT calls_in_order UNIQUE (run_id, message, position, made_by)
);
INSERT INTO "calls" VALUES('142facc1794a5c1c','TSANDBOX','959bc93d130cfeb3','959bc93d130cfeb3',NULL,NULL,0,0,'""','"deploy"','{"version":"v7"}',NULL,'{"action":"ask","approvers":["UBEN"]}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('c10766cb218ac8c2','TSANDBOX','da44fb02bbcdaebc','da44fb02bbcdaebc',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"desk","amount":50.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('002b54e134065e61','TSANDBOX','253f4feec1151077','253f4feec1151077',NULL,NULL,0,0,'"call_0_0"','"set_password"','{"user":"zoë","password":"example-password"}','{"user":"zoë","password":"•••••• (secret)"}','{"action":"ask","approvers":["UBEN"]}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,'{"text":"Ends 2 sessions of zoë.","digest":"f25baee91d629daddfa698e58dfc07ddafb6d9321543aa96853ac18124d40c5a"}',NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('141d031f6d712cee','TSANDBOX','04b20e641fde068e','04b20e641fde068e',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"lamp","amount":80.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('7b03ff1a674b3c40','TSANDBOX','901c7362f9801989','901c7362f9801989',NULL,NULL,0,0,'"call_0_0"','"ship"','{"order_id":"1042","carrier":"post"}',NULL,'{"action":"ask","approvers":["UBEN"]}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('a1b255fbfb166a00','TSANDBOX','6cacb552fa0189a2','6cacb552fa0189a2',NULL,NULL,0,0,'"call_0_0"','"change_address"','{"order_id":"1043"}',NULL,'{"action":"allow","rule":4,"approvers":["UBEN"]}','waiting',1,NULL,NULL,'[]',NULL,'"What is the new address?"',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('2a112f325b039471','TSANDBOX','e56097b9dae3aa9f','e56097b9dae3aa9f',NULL,'9c0bb682843a381d',0,0,'"call_0_0"','"task"','{"agent":"billing","prompt":"refund the chair"}',NULL,'{"action":"allow","approvers":["UBEN"]}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('b44d9fc56dbabc46','TSANDBOX','e56097b9dae3aa9f','9c0bb682843a381d','["support","billing"]',NULL,0,0,'"call_0_0"','"refund"','{"order_id":"chair","amount":70.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('d2077af866b3a0aa','TSANDBOX','99614e4a7befc348','99614e4a7befc348',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"rug","amount":30.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('33684154ca46a208','TSANDBOX','522edf14709f1950','522edf14709f1950',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"bed","amount":90.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('ff9b33e5bd197f8b','TSANDBOX','cba9581de2ad775c','cba9581de2ad775c',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"vase","amount":40.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('1a6dc6f0e1ebf60e','TSANDBOX','4079a892929b039b','4079a892929b039b',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"piano","amount":900.0}',NULL,'{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('7245fc0834568d6b','TSANDBOX','bfc7affc9344efce','bfc7affc9344efce',NULL,NULL,0,0,'"call_0_0"','"restart"','{"service":"web","pod":"one"}',NULL,'{"action":"ask","rule":3,"approvers":["UBEN"],"grant":{"for":"PT1H","uses":3,"same":["service"]},"fingerprint":"c8ccb306255ddb30"}','done',1,NULL,'f9c5b7fb33bf9ee3fc86798a3572e951','["UBEN"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'succeeded','"did restart web one"');
INSERT INTO "calls" VALUES('088027f1ff6d3eb8','TSANDBOX','b123631ad5494cb2','b123631ad5494cb2',NULL,NULL,0,0,'"call_0_0"','"get_order"','{"order_id":"1044"}',NULL,'{"action":"allow","approvers":["UBEN"]}','done',1,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'succeeded','"Order 1044 is a blue kettle."');
INSERT INTO "calls" VALUES('7d975a567c2b136c','TSANDBOX','319c3e597e2e0c6a','319c3e597e2e0c6a',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"kettle","amount":20.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','done',1,NULL,'c008ed19a910e069c58d9743909f149b','["UBEN"]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'succeeded','"did refund kettle 20.0 [''UBEN'']"');
INSERT INTO "calls" VALUES('b885a3939492ef8b','TSANDBOX','c3cfd34443ba5621','c3cfd34443ba5621',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"sofa","amount":700.0}',NULL,'{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('b5d95a54a7ecb145','TSANDBOX','aacb78fd389dc110','aacb78fd389dc110',NULL,NULL,0,0,'"call_0_0"','"refund"','{"order_id":"clock","amount":60.0}',NULL,'{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "calls" VALUES('65c6b3891799f0df','library','1531ba6c13710383','1531ba6c13710383',NULL,NULL,0,0,'"call_0_0"','"archive"','{"year":2020}',NULL,'{"action":"ask","rule":1,"approvers":["requester"]}','waiting',0,NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
CREATE TABLE freezes (
	workspace TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT freezes_pk PRIMARY KEY (workspace)
);
CREATE TABLE grants (
	id TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	requester TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	same TEXT NOT NULL, 
	approvers TEXT NOT NULL, 
	uses INTEGER NOT NULL, 
	most_uses INTEGER, 
	expires_at DATETIME NOT NULL, 
	ended TEXT, 
	ended_by TEXT, 
	CONSTRAINT grants_pk PRIMARY KEY (id), 
	CONSTRAINT grants_not_overspent CHECK (most_uses IS NULL OR uses <= most_uses)
);
INSERT INTO "grants" VALUES('1bec2c39dff49f0f','TSANDBOX','UANA','restart','c8ccb306255ddb30','26bebe55919d6dba61c5540869ac8248','["UBEN"]',0,3,'2026-12-25 19:47:42.472328',NULL,NULL);
CREATE TABLE idempotency (
	"key" TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	content TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT idempotency_pk PRIMARY KEY ("key", hash), 
	CONSTRAINT idempotency_keys_fk FOREIGN KEY("key") REFERENCES keys (id)
);
INSERT INTO "idempotency" VALUES('4e064c49ae39b88f','a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e','TSANDBOX','95ddc4f54326c3158dba72a13080d0dfcf8697444357524c88b2750a9e7e2b67','959bc93d130cfeb3','2026-12-25 18:47:40.801283');
CREATE TABLE install_states (
	hash TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT install_states_pk PRIMARY KEY (hash)
);
CREATE TABLE installations (
	workspace TEXT NOT NULL, 
	bot_user TEXT NOT NULL, 
	url TEXT NOT NULL, 
	token TEXT, 
	refresh_token TEXT, 
	expires_at DATETIME, 
	refresher TEXT, 
	installed_by TEXT NOT NULL, 
	installed_at DATETIME NOT NULL, 
	CONSTRAINT installations_pk PRIMARY KEY (workspace)
);
CREATE TABLE jobs (
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	due DATETIME NOT NULL, 
	version INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	CONSTRAINT jobs_pk PRIMARY KEY (kind, "key")
);
INSERT INTO "jobs" VALUES('tidy','all','*','2026-12-25 19:47:38.006345',0,0);
INSERT INTO "jobs" VALUES('deadline','24693d3c3303656c','TSANDBOX','2026-12-26 18:47:40.826524',0,0);
INSERT INTO "jobs" VALUES('deadline','aa0de408661087b5','TSANDBOX','2026-12-25 20:47:41.013745',0,0);
INSERT INTO "jobs" VALUES('deadline','1c46d6992bf0dbb3','TSANDBOX','2026-12-26 18:47:41.109984',0,0);
INSERT INTO "jobs" VALUES('deadline','4cd8185e12c39252','TSANDBOX','2026-12-25 20:47:41.238050',0,0);
INSERT INTO "jobs" VALUES('deadline','7d7f2dbaf1c9d0cc','TSANDBOX','2026-12-26 18:47:41.341924',0,0);
INSERT INTO "jobs" VALUES('deadline','93d027e9fc3c6702','TSANDBOX','2026-12-26 18:47:41.500960',0,0);
INSERT INTO "jobs" VALUES('deadline','fac5182ecbd9f92a','TSANDBOX','2026-12-25 20:47:41.688526',0,0);
INSERT INTO "jobs" VALUES('deadline','0f56831930161dd2','TSANDBOX','2026-12-25 20:47:41.807709',0,0);
INSERT INTO "jobs" VALUES('deadline','89ba746cddd7fc71','TSANDBOX','2026-12-25 20:47:41.932493',0,0);
INSERT INTO "jobs" VALUES('deadline','3158d3338d585aca','TSANDBOX','2026-12-25 20:47:41.987574',0,0);
INSERT INTO "jobs" VALUES('deadline','df6d6d23eaedb417','TSANDBOX','2026-12-26 18:47:42.079257',0,0);
INSERT INTO "jobs" VALUES('deadline','d8e4a4e25b622f78','TSANDBOX','2026-12-26 18:47:42.317195',0,0);
INSERT INTO "jobs" VALUES('deadline','122d51429082d3de','TSANDBOX','2026-12-25 20:47:42.918308',0,0);
INSERT INTO "jobs" VALUES('deadline','0b75de7f55492311','TSANDBOX','2026-12-26 18:47:43.071581',0,0);
INSERT INTO "jobs" VALUES('deliver','TSANDBOX/UBEN','TSANDBOX','2026-12-25 18:48:43.346246',0,0);
INSERT INTO "jobs" VALUES('deliver','TSANDBOX/CSUPPORT','TSANDBOX','2026-12-25 18:47:43.249225',5,0);
INSERT INTO "jobs" VALUES('deliver','TSANDBOX/UDEE','TSANDBOX','2026-12-25 18:48:43.492391',0,0);
INSERT INTO "jobs" VALUES('deliver','TSANDBOX/UANA','TSANDBOX','2026-12-25 18:48:43.346246',0,0);
INSERT INTO "jobs" VALUES('deadline','f937d386b01b5eee','TSANDBOX','2026-12-25 20:47:43.552566',0,0);
CREATE TABLE keys (
	id TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	name TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT keys_pk PRIMARY KEY (id), 
	CONSTRAINT keys_by_hash UNIQUE (hash)
);
INSERT INTO "keys" VALUES('4e064c49ae39b88f','TSANDBOX','ci','UANA','CSUPPORT','7e1ce03c7451491bf724705aed7ab5761a64a8bde4afca48e8cc727e9902ad64','2026-12-25 18:47:40.185304',NULL);
CREATE TABLE messages (
	run_id TEXT NOT NULL, 
	seq INTEGER NOT NULL, 
	workspace TEXT NOT NULL, 
	role TEXT NOT NULL, 
	body TEXT NOT NULL, 
	CONSTRAINT messages_pk PRIMARY KEY (run_id, seq), 
	CONSTRAINT messages_role CHECK (role IN ('user', 'assistant')), 
	CONSTRAINT messages_runs_fk FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "messages" VALUES('da44fb02bbcdaebc',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"desk","amount":50},"problem":null}]}');
INSERT INTO "messages" VALUES('253f4feec1151077',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"set_password","arguments":{"user":"zoë","password":"example-password"},"problem":null}]}');
INSERT INTO "messages" VALUES('04b20e641fde068e',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"lamp","amount":80},"problem":null}]}');
INSERT INTO "messages" VALUES('901c7362f9801989',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"ship","arguments":{"order_id":"1042"},"problem":null}]}');
INSERT INTO "messages" VALUES('6cacb552fa0189a2',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"change_address","arguments":{"order_id":"1043"},"problem":null}]}');
INSERT INTO "messages" VALUES('e56097b9dae3aa9f',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"task","arguments":{"agent":"billing","prompt":"refund the chair"},"problem":null}]}');
INSERT INTO "messages" VALUES('9c0bb682843a381d',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"chair","amount":70},"problem":null}]}');
INSERT INTO "messages" VALUES('99614e4a7befc348',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"rug","amount":30},"problem":null}]}');
INSERT INTO "messages" VALUES('522edf14709f1950',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"bed","amount":90},"problem":null}]}');
INSERT INTO "messages" VALUES('cba9581de2ad775c',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"vase","amount":40},"problem":null}]}');
INSERT INTO "messages" VALUES('4079a892929b039b',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"piano","amount":900},"problem":null}]}');
INSERT INTO "messages" VALUES('bfc7affc9344efce',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"restart","arguments":{"service":"web","pod":"one"},"problem":null}]}');
INSERT INTO "messages" VALUES('bfc7affc9344efce',1,'TSANDBOX','assistant','{"text":"Finished: did restart web one","calls":[]}');
INSERT INTO "messages" VALUES('b123631ad5494cb2',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"get_order","arguments":{"order_id":"1044"},"problem":null}]}');
INSERT INTO "messages" VALUES('b123631ad5494cb2',1,'TSANDBOX','assistant','{"text":"Finished: Order 1044 is a blue kettle.","calls":[]}');
INSERT INTO "messages" VALUES('319c3e597e2e0c6a',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"kettle","amount":20},"problem":null}]}');
INSERT INTO "messages" VALUES('c3cfd34443ba5621',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"sofa","amount":700},"problem":null}]}');
INSERT INTO "messages" VALUES('319c3e597e2e0c6a',1,'TSANDBOX','assistant','{"text":"Finished: did refund kettle 20.0 [''UBEN'']","calls":[]}');
INSERT INTO "messages" VALUES('aacb78fd389dc110',0,'TSANDBOX','assistant','{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"clock","amount":60},"problem":null}]}');
INSERT INTO "messages" VALUES('1531ba6c13710383',0,'library','assistant','{"text":"","calls":[{"id":"call_0_0","name":"archive","arguments":{"year":2020},"problem":null}]}');
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	workspace TEXT NOT NULL, 
	run_id TEXT, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	copy BOOLEAN NOT NULL, 
	body TEXT, 
	version INTEGER NOT NULL, 
	due DATETIME, 
	failures INTEGER NOT NULL, 
	refusals INTEGER NOT NULL, 
	parts INTEGER NOT NULL, 
	channel TEXT, 
	ts TEXT, 
	drawn TEXT, 
	CONSTRAINT outbox_pk PRIMARY KEY (id), 
	CONSTRAINT outbox_runs_fk FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "outbox" VALUES(1,'TSANDBOX','959bc93d130cfeb3','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224460.872054','1459d88496cf4228');
INSERT INTO "outbox" VALUES(2,'TSANDBOX','959bc93d130cfeb3','card','24693d3c3303656c','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224460.921876','49f800b8b742451f');
INSERT INTO "outbox" VALUES(3,'TSANDBOX','959bc93d130cfeb3','copies','24693d3c3303656c','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(4,'TSANDBOX','da44fb02bbcdaebc','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.035875','0362a007eb0c8d29');
INSERT INTO "outbox" VALUES(5,'TSANDBOX','da44fb02bbcdaebc','card','aa0de408661087b5','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.060374','5b6a9d1d61a4d487');
INSERT INTO "outbox" VALUES(6,'TSANDBOX','da44fb02bbcdaebc','copies','aa0de408661087b5','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(7,'TSANDBOX','253f4feec1151077','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.147536','58c22e707cb8423b');
INSERT INTO "outbox" VALUES(8,'TSANDBOX','253f4feec1151077','card','1c46d6992bf0dbb3','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.170319','1c8282e045e0b8f3');
INSERT INTO "outbox" VALUES(9,'TSANDBOX','253f4feec1151077','copies','1c46d6992bf0dbb3','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(10,'TSANDBOX','04b20e641fde068e','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.235989','787b003ceff2d201');
INSERT INTO "outbox" VALUES(11,'TSANDBOX','04b20e641fde068e','card','4cd8185e12c39252','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.284033','dbb97c42a01e0f0b');
INSERT INTO "outbox" VALUES(12,'TSANDBOX','04b20e641fde068e','copies','4cd8185e12c39252','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(13,'TSANDBOX','901c7362f9801989','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.373528','f95e731e2308a108');
INSERT INTO "outbox" VALUES(14,'TSANDBOX','901c7362f9801989','card','7d7f2dbaf1c9d0cc','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.388519','331fc8d6c6c9b563');
INSERT INTO "outbox" VALUES(15,'TSANDBOX','901c7362f9801989','copies','7d7f2dbaf1c9d0cc','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(16,'TSANDBOX','6cacb552fa0189a2','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.517567','f048e57110a7c8f3');
INSERT INTO "outbox" VALUES(17,'TSANDBOX','6cacb552fa0189a2','card','93d027e9fc3c6702','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.541499','8f6f6a646a002c56');
INSERT INTO "outbox" VALUES(18,'TSANDBOX','6cacb552fa0189a2','copies','93d027e9fc3c6702','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(19,'TSANDBOX','e56097b9dae3aa9f','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.627243','0282f23e304161ad');
INSERT INTO "outbox" VALUES(20,'TSANDBOX','e56097b9dae3aa9f','card','fac5182ecbd9f92a','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.736069','628fbc65bf076c44');
INSERT INTO "outbox" VALUES(21,'TSANDBOX','e56097b9dae3aa9f','copies','fac5182ecbd9f92a','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(22,'TSANDBOX','99614e4a7befc348','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.848039','48c017a9bacbe058');
INSERT INTO "outbox" VALUES(23,'TSANDBOX','99614e4a7befc348','card','0f56831930161dd2','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.877455','97e6dc0a0d4699b8');
INSERT INTO "outbox" VALUES(24,'TSANDBOX','99614e4a7befc348','copies','0f56831930161dd2','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(25,'TSANDBOX','522edf14709f1950','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224461.946275','8d9d73a2a491a79e');
INSERT INTO "outbox" VALUES(26,'TSANDBOX','522edf14709f1950','card','89ba746cddd7fc71','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224461.956886','2dc3420ac234a04d');
INSERT INTO "outbox" VALUES(27,'TSANDBOX','522edf14709f1950','copies','89ba746cddd7fc71','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(28,'TSANDBOX','cba9581de2ad775c','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224462.001674','fb9c2113abb25932');
INSERT INTO "outbox" VALUES(29,'TSANDBOX','cba9581de2ad775c','card','3158d3338d585aca','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224462.011648','af5d69ccba976f5b');
INSERT INTO "outbox" VALUES(30,'TSANDBOX','cba9581de2ad775c','copies','3158d3338d585aca','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(31,'TSANDBOX','4079a892929b039b','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224462.117664','85d875dcbabdd850');
INSERT INTO "outbox" VALUES(32,'TSANDBOX','4079a892929b039b','card','df6d6d23eaedb417','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224462.136402','1eb17650039ebd9d');
INSERT INTO "outbox" VALUES(33,'TSANDBOX','4079a892929b039b','copies','df6d6d23eaedb417','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(34,'TSANDBOX','4079a892929b039b','card','df6d6d23eaedb417','UCHO',1,'false',0,NULL,0,0,0,'DCHO','1798224462.187460','2a69ab4ca9fbd0d4');
INSERT INTO "outbox" VALUES(35,'TSANDBOX','4079a892929b039b','aside','df6d6d23eaedb417','CSUPPORT',0,'{"what":"vote","by":"UBEN","have":1,"need":2}',0,NULL,0,0,0,'CSUPPORT','1798224462.226461','2bd3842752f02988');
INSERT INTO "outbox" VALUES(36,'TSANDBOX','bfc7affc9344efce','status','','CSUPPORT',0,NULL,3,NULL,0,0,0,'CSUPPORT','1798224462.272308','5a510c43fac9c5c2');
INSERT INTO "outbox" VALUES(37,'TSANDBOX','bfc7affc9344efce','card','d8e4a4e25b622f78','CSUPPORT',0,NULL,2,NULL,0,0,0,'CSUPPORT','1798224462.418634','78a97cea4143e20d');
INSERT INTO "outbox" VALUES(38,'TSANDBOX','bfc7affc9344efce','copies','d8e4a4e25b622f78','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(39,'TSANDBOX','bfc7affc9344efce','grant','1bec2c39dff49f0f','CSUPPORT',0,'{"call":"7245fc0834568d6b","same":["service"]}',0,NULL,0,0,0,'CSUPPORT','1798224462.640919','92f3dffe9c0745d3');
INSERT INTO "outbox" VALUES(40,'TSANDBOX','bfc7affc9344efce','result','','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224462.697378','c0b3b3f3ec490313');
INSERT INTO "outbox" VALUES(41,'TSANDBOX','b123631ad5494cb2','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224462.735755','bf871144b4650633');
INSERT INTO "outbox" VALUES(42,'TSANDBOX','b123631ad5494cb2','result','','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224462.815503','23f459b1f49087de');
INSERT INTO "outbox" VALUES(43,'TSANDBOX',NULL,'home','','UBEN',0,'{"starts":[0],"seen":"2026-12-25T18:47:42.825769+00:00"}',3,'2026-12-25 18:48:43.346246',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(44,'TSANDBOX','319c3e597e2e0c6a','status','','CSUPPORT',0,NULL,3,'2026-12-25 18:48:43.419889',0,0,0,'CSUPPORT','1798224462.932383','434cd52376e12b60');
INSERT INTO "outbox" VALUES(45,'TSANDBOX','319c3e597e2e0c6a','card','122d51429082d3de','CSUPPORT',0,NULL,2,'2026-12-25 18:48:43.419889',0,0,0,'CSUPPORT','1798224462.968955','ba1954a0d01fa4b0');
INSERT INTO "outbox" VALUES(46,'TSANDBOX','319c3e597e2e0c6a','copies','122d51429082d3de','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(47,'TSANDBOX','c3cfd34443ba5621','status','','CSUPPORT',0,NULL,1,NULL,0,0,0,'CSUPPORT','1798224463.104216','582a419ee00f8392');
INSERT INTO "outbox" VALUES(48,'TSANDBOX','c3cfd34443ba5621','card','0b75de7f55492311','CSUPPORT',0,NULL,0,NULL,0,0,0,'CSUPPORT','1798224463.128051','a3f089bdda8e6406');
INSERT INTO "outbox" VALUES(49,'TSANDBOX','c3cfd34443ba5621','copies','0b75de7f55492311','CSUPPORT',0,NULL,0,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(50,'TSANDBOX','c3cfd34443ba5621','card','0b75de7f55492311','UCHO',1,'false',0,NULL,0,0,0,'DCHO','1798224463.212986','d25e495bfbb72bad');
INSERT INTO "outbox" VALUES(51,'TSANDBOX','c3cfd34443ba5621','aside','0b75de7f55492311','CSUPPORT',0,'{"what":"vote","by":"UBEN","have":1,"need":2}',0,'2026-12-25 18:48:43.611344',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(52,'TSANDBOX',NULL,'whisper','','UDEE',0,'{"text":"You may not answer this. <@UBEN> or <@UCHO> may.","blocks":[{"type":"section","text":{"type":"mrkdwn","text":"You may not answer this. <@UBEN> or <@UCHO> may.","verbatim":true}}],"channel":"CSUPPORT","thread":"1798224463.104216"}',0,'2026-12-25 18:48:43.492391',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(53,'TSANDBOX','aacb78fd389dc110','status','','CSUPPORT',0,NULL,1,'2026-12-25 18:47:43.417689',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(54,'TSANDBOX',NULL,'home','','UANA',0,'{"starts":[0],"seen":"2026-12-25T18:47:43.440715+00:00"}',0,'2026-12-25 18:48:43.346246',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(55,'TSANDBOX','319c3e597e2e0c6a','result','','CSUPPORT',0,NULL,0,'2026-12-25 18:47:43.473085',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(56,'TSANDBOX','aacb78fd389dc110','card','f937d386b01b5eee','CSUPPORT',0,NULL,0,'2026-12-25 18:47:43.553015',0,0,0,NULL,NULL,NULL);
INSERT INTO "outbox" VALUES(57,'TSANDBOX','aacb78fd389dc110','copies','f937d386b01b5eee','CSUPPORT',0,NULL,0,'2026-12-25 18:47:43.558173',0,0,0,NULL,NULL,NULL);
CREATE TABLE receipts (
	workspace TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT receipts_pk PRIMARY KEY (workspace, "key")
);
INSERT INTO "receipts" VALUES('TSANDBOX','1798224460.927136.91a097f4e56f52bc','2026-12-25 18:47:40.963567');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.062664.d6fc3da1695ce4a3','2026-12-25 18:47:41.072659');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.177835.118cdba479461ac1','2026-12-25 18:47:41.211872');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.288551.6f05015461429e2b','2026-12-25 18:47:41.302836');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.390943.50119e0436ce31de','2026-12-25 18:47:41.440550');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.551034.a59bc3b99b04f47b','2026-12-25 18:47:41.567272');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.739443.2835bacee5c797c9','2026-12-25 18:47:41.751713');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.881085.7287fdb293fe7970','2026-12-25 18:47:41.895046');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224461.958386.413f37911079d1f9','2026-12-25 18:47:41.965572');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224462.014075.9cff7b0f3cb09408','2026-12-25 18:47:42.026664');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224462.227969.54267ea1030e4aee','2026-12-25 18:47:42.248241');
INSERT INTO "receipts" VALUES('TSANDBOX','CSUPPORT/1798224462.698247','2026-12-25 18:47:42.709383');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224462.888195.180bd18423c9567f','2026-12-25 18:47:42.901279');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224462.971124.6200bc025571634e','2026-12-25 18:47:42.995564');
INSERT INTO "receipts" VALUES('TSANDBOX','1798224463.398526.b5a2d4e6bed183c2','2026-12-25 18:47:43.416123');
CREATE TABLE requests (
	"key" TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	host_id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	state TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	answer TEXT, 
	decided_by TEXT, 
	decided_at DATETIME, 
	problem TEXT, 
	shown TEXT, 
	CONSTRAINT requests_pk PRIMARY KEY ("key"), 
	CONSTRAINT requests_settled_has_a_time CHECK ((state = 'open') = (decided_at IS NULL)), 
	CONSTRAINT requests_origin CHECK (origin IN ('gate', 'tool', 'uncertain')), 
	CONSTRAINT requests_state CHECK (state IN ('open', 'answered', 'declined', 'expired', 'cancelled')), 
	CONSTRAINT requests_calls_fk FOREIGN KEY(call_id) REFERENCES calls (id), 
	CONSTRAINT requests_runs_fk FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT requests_by_host_id UNIQUE (run_id, host_id)
);
INSERT INTO "requests" VALUES('24693d3c3303656c','TSANDBOX','959bc93d130cfeb3','142facc1794a5c1c','gate','"24693d3c3303656c"','{"id":"","kind":"approval","prompt":"Run deploy?"}','{"action":"ask","approvers":["UBEN"]}','83d92a3b2fa2af8dc0e98f53a104e546','open','2026-12-25 18:47:40.826524','2026-12-26 18:47:40.826524',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('aa0de408661087b5','TSANDBOX','da44fb02bbcdaebc','c10766cb218ac8c2','gate','"aa0de408661087b5"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','707148c80eca8054476371880b2c196e','open','2026-12-25 18:47:41.013745','2026-12-26 18:47:41.013745',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('1c46d6992bf0dbb3','TSANDBOX','253f4feec1151077','002b54e134065e61','gate','"1c46d6992bf0dbb3"','{"id":"","kind":"approval","prompt":"Run set_password?"}','{"action":"ask","approvers":["UBEN"]}','f2d937adb79964adcd2fc4be3d13c827','open','2026-12-25 18:47:41.109984','2026-12-26 18:47:41.109984',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('4cd8185e12c39252','TSANDBOX','04b20e641fde068e','141d031f6d712cee','gate','"4cd8185e12c39252"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','07f9fc6b335483151484827a44788195','open','2026-12-25 18:47:41.238050','2026-12-26 18:47:41.238050',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('7d7f2dbaf1c9d0cc','TSANDBOX','901c7362f9801989','7b03ff1a674b3c40','gate','"7d7f2dbaf1c9d0cc"','{"id":"","kind":"approval","prompt":"Run ship?"}','{"action":"ask","approvers":["UBEN"]}','673a479986d7a086fe6004f4a6b688b2','open','2026-12-25 18:47:41.341924','2026-12-26 18:47:41.341924',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('93d027e9fc3c6702','TSANDBOX','6cacb552fa0189a2','a1b255fbfb166a00','tool','"93d027e9fc3c6702"','{"id":"","kind":"input","prompt":"What is the new address?"}','{"action":"ask","rule":4,"approvers":["requester"]}','0058fc38db536243f2a6f1d286fa732d','open','2026-12-25 18:47:41.500960','2026-12-26 18:47:41.500960',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('fac5182ecbd9f92a','TSANDBOX','e56097b9dae3aa9f','b44d9fc56dbabc46','gate','"fac5182ecbd9f92a"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','aa63809fc0afca1a5fac5368fabf77a3','open','2026-12-25 18:47:41.688526','2026-12-26 18:47:41.688526',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('0f56831930161dd2','TSANDBOX','99614e4a7befc348','d2077af866b3a0aa','gate','"0f56831930161dd2"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','4d49ed6cfc7ab04f22efcd1c6b25ec50','open','2026-12-25 18:47:41.807709','2026-12-26 18:47:41.807709',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('89ba746cddd7fc71','TSANDBOX','522edf14709f1950','33684154ca46a208','gate','"89ba746cddd7fc71"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','b96d899b3b6ec79b86f6f01ac11d9176','open','2026-12-25 18:47:41.932493','2026-12-26 18:47:41.932493',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('3158d3338d585aca','TSANDBOX','cba9581de2ad775c','ff9b33e5bd197f8b','gate','"3158d3338d585aca"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','e6539179b9cc81d1acbe1c4459890882','open','2026-12-25 18:47:41.987574','2026-12-26 18:47:41.987574',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('df6d6d23eaedb417','TSANDBOX','4079a892929b039b','1a6dc6f0e1ebf60e','gate','"df6d6d23eaedb417"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}','996da46df016cd03b3728c02730db45c','open','2026-12-25 18:47:42.079257','2026-12-26 18:47:42.079257',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('d8e4a4e25b622f78','TSANDBOX','bfc7affc9344efce','7245fc0834568d6b','gate','"d8e4a4e25b622f78"','{"id":"","kind":"approval","prompt":"Run restart?"}','{"action":"ask","rule":3,"approvers":["UBEN"],"grant":{"for":"PT1H","uses":3,"same":["service"]},"fingerprint":"c8ccb306255ddb30"}','f9c5b7fb33bf9ee3fc86798a3572e951','answered','2026-12-25 18:47:42.317195','2026-12-26 18:47:42.317195','{"id":"d8e4a4e25b622f78","ok":true,"data":{"output":"approved"}}','UBEN','2026-12-25 18:47:42.468455',NULL,NULL);
INSERT INTO "requests" VALUES('122d51429082d3de','TSANDBOX','319c3e597e2e0c6a','7d975a567c2b136c','gate','"122d51429082d3de"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','c008ed19a910e069c58d9743909f149b','answered','2026-12-25 18:47:42.918308','2026-12-26 18:47:42.918308','{"id":"122d51429082d3de","ok":true,"data":{"output":"approved"}}','UBEN','2026-12-25 18:47:43.248506',NULL,NULL);
INSERT INTO "requests" VALUES('0b75de7f55492311','TSANDBOX','c3cfd34443ba5621','b885a3939492ef8b','gate','"0b75de7f55492311"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}','8a65041d2b0b9f97487c1f0a551ee4da','open','2026-12-25 18:47:43.071581','2026-12-26 18:47:43.071581',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('f937d386b01b5eee','TSANDBOX','aacb78fd389dc110','b5d95a54a7ecb145','gate','"f937d386b01b5eee"','{"id":"","kind":"approval","prompt":"Run refund?"}','{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}','1a0899496bb0713ee6586468a52182b1','open','2026-12-25 18:47:43.552566','2026-12-26 18:47:43.552566',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "requests" VALUES('67118a313ddac6ad','library','1531ba6c13710383','65c6b3891799f0df','gate','"67118a313ddac6ad"','{"id":"","kind":"approval","prompt":"Run archive?"}','{"action":"ask","rule":1,"approvers":["requester"]}','9bf65282f863fe7387668f7f6a88d43b','open','2026-12-25 18:47:43.696024','2026-12-26 18:47:43.696024',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	setup TEXT NOT NULL, 
	task TEXT NOT NULL, 
	requester TEXT, 
	asked_in TEXT, 
	channel TEXT, 
	thread TEXT, 
	conversation TEXT, 
	previous TEXT, 
	next TEXT, 
	voices TEXT, 
	held TEXT, 
	standing TEXT, 
	top TEXT, 
	path TEXT, 
	"key" TEXT, 
	outside TEXT, 
	state TEXT NOT NULL, 
	epoch INTEGER NOT NULL, 
	worker TEXT, 
	turns INTEGER NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	text TEXT, 
	limit_reached TEXT, 
	error TEXT, 
	cancelled_by TEXT, 
	created_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	removed_at DATETIME, 
	CONSTRAINT runs_pk PRIMARY KEY (id), 
	CONSTRAINT runs_names_its_limit CHECK ((state = 'incomplete') = (limit_reached IS NOT NULL)), 
	CONSTRAINT runs_owner CHECK (owner IN ('server', 'library')), 
	CONSTRAINT runs_state CHECK (state IN ('queued', 'running', 'pending', 'error', 'done', 'incomplete', 'cancelled')), 
	CONSTRAINT runs_runs_fk FOREIGN KEY(previous) REFERENCES runs (id), 
	CONSTRAINT runs_top_fk FOREIGN KEY(top) REFERENCES runs (id), 
	CONSTRAINT runs_setups_fk FOREIGN KEY(workspace, setup) REFERENCES setups (workspace, hash)
);
INSERT INTO "runs" VALUES('959bc93d130cfeb3','TSANDBOX','server','"ci"','44136fa355b3678a1146ad16f7e8649e','"Run deploy?"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224460.872054',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'4e064c49ae39b88f','call','pending',0,NULL,0,0,0,NULL,NULL,NULL,NULL,'2026-12-25 18:47:40.808114',NULL,NULL);
INSERT INTO "runs" VALUES('da44fb02bbcdaebc','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the desk"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.035875',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,32,NULL,NULL,NULL,NULL,'2026-12-25 18:47:40.970492',NULL,NULL);
INSERT INTO "runs" VALUES('253f4feec1151077','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"reset the password"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.147536',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,628,37,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.073975',NULL,NULL);
INSERT INTO "runs" VALUES('04b20e641fde068e','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the lamp"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.235989',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,32,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.213333',NULL,NULL);
INSERT INTO "runs" VALUES('901c7362f9801989','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"ship the order"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.373528',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,28,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.304042',NULL,NULL);
INSERT INTO "runs" VALUES('6cacb552fa0189a2','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"move the order"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.517567',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,31,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.442010',NULL,NULL);
INSERT INTO "runs" VALUES('e56097b9dae3aa9f','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"hand over the chair"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.627243',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,1163,69,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.568987',NULL,NULL);
INSERT INTO "runs" VALUES('9c0bb682843a381d','TSANDBOX','server','"billing"','fa1cd32f0f44bb99e6a9b7824735f731','"refund the chair"','UANA',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'e56097b9dae3aa9f','["support","billing"]',NULL,NULL,'pending',1,NULL,1,535,33,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.645622',NULL,NULL);
INSERT INTO "runs" VALUES('99614e4a7befc348','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the rug"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.848039',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,32,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.753352',NULL,NULL);
INSERT INTO "runs" VALUES('522edf14709f1950','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the bed"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224461.946275',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,32,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.896654',NULL,NULL);
INSERT INTO "runs" VALUES('cba9581de2ad775c','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the vase"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224462.001674',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,32,NULL,NULL,NULL,NULL,'2026-12-25 18:47:41.967619',NULL,NULL);
INSERT INTO "runs" VALUES('4079a892929b039b','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the piano"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224462.117664',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,33,NULL,NULL,NULL,NULL,'2026-12-25 18:47:42.027933',NULL,NULL);
INSERT INTO "runs" VALUES('bfc7affc9344efce','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"restart pod one"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224462.272308',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'done',2,NULL,2,1315,46,'"Finished: did restart web one"',NULL,NULL,NULL,'2026-12-25 18:47:42.249743','2026-12-25 18:47:42.555068',NULL);
INSERT INTO "runs" VALUES('b123631ad5494cb2','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"look up the order"','UANA','CSUPPORT','CSUPPORT','1798224462.698247','CSUPPORT/1798224462.698247',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'done',2,NULL,2,1315,46,'"Finished: Order 1044 is a blue kettle."',NULL,NULL,NULL,'2026-12-25 18:47:42.714200','2026-12-25 18:47:42.769978',NULL);
INSERT INTO "runs" VALUES('319c3e597e2e0c6a','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the kettle"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224462.932383',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'done',2,NULL,2,1319,50,'"Finished: did refund kettle 20.0 [''UBEN'']"',NULL,NULL,NULL,'2026-12-25 18:47:42.902477','2026-12-25 18:47:43.472843',NULL);
INSERT INTO "runs" VALUES('c3cfd34443ba5621','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the sofa"','UANA','CSUPPORT','CSUPPORT',NULL,'CSUPPORT/1798224463.104216',NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,33,NULL,NULL,NULL,NULL,'2026-12-25 18:47:42.997224',NULL,NULL);
INSERT INTO "runs" VALUES('aacb78fd389dc110','TSANDBOX','server','"support"','afd4928de7220348fc63266efd9eb40c','"refund the clock"','UANA','CSUPPORT','CSUPPORT',NULL,NULL,NULL,NULL,NULL,NULL,'{"full_member":true,"names":[]}',NULL,NULL,NULL,NULL,'pending',1,NULL,1,627,33,NULL,NULL,NULL,NULL,'2026-12-25 18:47:43.417297',NULL,NULL);
INSERT INTO "runs" VALUES('1531ba6c13710383','library','library','"archivist"','c1c2616e0f86f15489518e6727750992','"archive the year"',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'pending',1,NULL,1,226,28,NULL,NULL,NULL,NULL,'2026-12-25 18:47:43.686142',NULL,NULL);
CREATE TABLE sayso_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT sayso_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "sayso_version" VALUES('0001');
CREATE TABLE setups (
	workspace TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	body TEXT NOT NULL, 
	CONSTRAINT setups_pk PRIMARY KEY (workspace, hash)
);
INSERT INTO "setups" VALUES('TSANDBOX','44136fa355b3678a1146ad16f7e8649e','{}');
INSERT INTO "setups" VALUES('TSANDBOX','afd4928de7220348fc63266efd9eb40c','{"prompt":"You are a support agent.","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"get_order","description":"Look up an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"refund","description":"Refund an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"}},"required":["order_id","amount"],"additionalProperties":false}},{"name":"set_password","description":"Set a password, and end the user''s sessions.","parameters":{"type":"object","properties":{"user":{"type":"string"},"password":{"type":"string","writeOnly":true,"format":"password"}},"required":["user","password"],"additionalProperties":false}},{"name":"restart","description":"Restart a pod.","parameters":{"type":"object","properties":{"service":{"type":"string"},"pod":{"type":"string"}},"required":["service","pod"],"additionalProperties":false}},{"name":"change_address","description":"Ask for an order''s new address, and set it.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"ship","description":"Ship an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"carrier":{"type":"string","default":"post"}},"additionalProperties":false,"required":["order_id"]}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}},{"name":"task","description":"Hand a task to another agent, and get its final reply.","parameters":{"type":"object","properties":{"agent":{"type":"string","enum":["billing"]},"prompt":{"type":"string","description":"The whole task. The agent sees nothing of this conversation."}},"required":["agent","prompt"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
INSERT INTO "setups" VALUES('TSANDBOX','fa1cd32f0f44bb99e6a9b7824735f731','{"prompt":"You settle bills.","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"get_order","description":"Look up an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"refund","description":"Refund an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"}},"required":["order_id","amount"],"additionalProperties":false}},{"name":"set_password","description":"Set a password, and end the user''s sessions.","parameters":{"type":"object","properties":{"user":{"type":"string"},"password":{"type":"string","writeOnly":true,"format":"password"}},"required":["user","password"],"additionalProperties":false}},{"name":"restart","description":"Restart a pod.","parameters":{"type":"object","properties":{"service":{"type":"string"},"pod":{"type":"string"}},"required":["service","pod"],"additionalProperties":false}},{"name":"change_address","description":"Ask for an order''s new address, and set it.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"ship","description":"Ship an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"carrier":{"type":"string","default":"post"}},"additionalProperties":false,"required":["order_id"]}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
INSERT INTO "setups" VALUES('library','c1c2616e0f86f15489518e6727750992','{"prompt":"","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"archive","description":"Archive a year''s orders.","parameters":{"type":"object","properties":{"year":{"type":"integer"}},"required":["year"],"additionalProperties":false}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
CREATE TABLE votes (
	request_key TEXT NOT NULL, 
	person TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	seats TEXT NOT NULL, 
	remark TEXT, 
	for_grant BOOLEAN NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT votes_pk PRIMARY KEY (request_key, person), 
	CONSTRAINT votes_requests_fk FOREIGN KEY(request_key) REFERENCES requests ("key") ON DELETE CASCADE
);
INSERT INTO "votes" VALUES('df6d6d23eaedb417','UBEN','TSANDBOX','["0.0","0.1"]',NULL,0,'2026-12-25 18:47:42.204155');
INSERT INTO "votes" VALUES('d8e4a4e25b622f78','UBEN','TSANDBOX','["0.0"]',NULL,1,'2026-12-25 18:47:42.468199');
INSERT INTO "votes" VALUES('122d51429082d3de','UBEN','TSANDBOX','["0.0"]',NULL,0,'2026-12-25 18:47:43.248108');
INSERT INTO "votes" VALUES('0b75de7f55492311','UBEN','TSANDBOX','["0.0","0.1"]',NULL,0,'2026-12-25 18:47:43.341072');
CREATE INDEX grants_by_end ON grants (expires_at);
CREATE INDEX jobs_due ON jobs (kind, due);
CREATE UNIQUE INDEX keys_one_per_name ON keys (workspace, name) WHERE revoked_at IS NULL;
CREATE INDEX runs_by_conversation ON runs (workspace, conversation) WHERE conversation IS NOT NULL AND next IS NULL;
CREATE INDEX runs_by_requester ON runs (workspace, requester, created_at) WHERE requester IS NOT NULL;
CREATE INDEX runs_by_top ON runs (top) WHERE top IS NOT NULL;
CREATE INDEX runs_live ON runs (workspace, requester, created_at) WHERE ended_at IS NULL AND requester IS NOT NULL;
CREATE INDEX runs_to_remove ON runs (ended_at) WHERE ended_at IS NOT NULL AND removed_at IS NULL;
CREATE INDEX outbox_by_run ON outbox (run_id);
CREATE UNIQUE INDEX outbox_one_home_each ON outbox (workspace, lane) WHERE kind = 'home';
CREATE INDEX outbox_unsent ON outbox (workspace, lane, id) WHERE due IS NOT NULL;
CREATE UNIQUE INDEX requests_one_open_per_call ON requests (call_id) WHERE state = 'open';
CREATE INDEX addressees_by_name ON addressees (workspace, name, created_at, request_key);
COMMIT;
